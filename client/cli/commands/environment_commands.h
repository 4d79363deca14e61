#ifndef CLIENT_CLI_COMMANDS_ENVIRONMENT_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_ENVIRONMENT_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `list`, `environment`, `explain` and `mcp`.
Commands EnvironmentCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ENVIRONMENT_COMMANDS_H_
