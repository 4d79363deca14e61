#ifndef SERVER_AGENTS_ANCESTRY_H_
#define SERVER_AGENTS_ANCESTRY_H_

#include "server/agents/agent.h"
#include "server/platform/process.h"

namespace erun::status::agents {

// Returns the agent that ran this hook: the process that its own variable
// names, else our nearest ancestor that is not a shell. Its pid is 0 if /proc
// does not show it.
ProcessId FindAgentProcess(const Agent& agent);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_ANCESTRY_H_
