#ifndef CLIENT_CLI_COMMANDS_MCP_H_
#define CLIENT_CLI_COMMANDS_MCP_H_

#include <optional>

#include "client/cli/command.h"

namespace erun::status::cli {

// `mcp`.
Commands McpCommands();

// Returns the environment that `mcp` serves when no flag names one, unless
// erun's config is too broken to tell.
std::optional<Target> McpTarget();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_MCP_H_
