#ifndef CLIENT_HOOK_ANCESTRY_H_
#define CLIENT_HOOK_ANCESTRY_H_

#include "client/hook/agent.h"
#include "server/store/core/process.h"

namespace erun::status::hook {

// Returns the agent that ran this hook: the process that its own variable
// names, else our nearest ancestor that is not a shell. Its pid is 0 if /proc
// does not show it.
ProcessId FindAgentProcess(const Agent& agent);

}  // namespace erun::status::hook

#endif  // CLIENT_HOOK_ANCESTRY_H_
