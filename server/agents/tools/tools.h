// The AI tools that we know. Each is one file here, and one row in tools.cc.
#ifndef SERVER_AGENTS_TOOLS_TOOLS_H_
#define SERVER_AGENTS_TOOLS_TOOLS_H_

#include <span>
#include <string_view>

#include "server/agents/agent.h"

namespace erun::status::agents {

std::span<const Agent* const> Agents();

// Returns null if no tool has this name.
const Agent* FindAgent(std::string_view name);

// Our own vocabulary, for any other agent and for our plugins.
extern const Agent kAnyAgent;

// Returns what the hook's first argument names: a tool, that, or null.
const Agent* FindDialect(std::string_view name);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_TOOLS_TOOLS_H_
