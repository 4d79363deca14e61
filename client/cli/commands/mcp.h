#ifndef CLIENT_CLI_COMMANDS_MCP_H_
#define CLIENT_CLI_COMMANDS_MCP_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `mcp`.
Commands McpCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_MCP_H_
