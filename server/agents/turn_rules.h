#ifndef SERVER_AGENTS_TURN_RULES_H_
#define SERVER_AGENTS_TURN_RULES_H_

#include "server/agents/event.h"
#include "server/home/agent_process.h"

namespace erun::status::agents {

// Follows one process's turns, calls, dialogs and tasks. Returns false if the
// event tells nothing. Reads no clock, file or process.
//
// Hooks arrive late, side by side and from subagents, so the last one does not
// simply win. Above all, a wait lasts until its own call is settled.
bool ApplyToProcess(const AgentEvent& event, AgentProcess& process);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_TURN_RULES_H_
