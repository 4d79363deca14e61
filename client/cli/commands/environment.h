#ifndef CLIENT_CLI_COMMANDS_ENVIRONMENT_H_
#define CLIENT_CLI_COMMANDS_ENVIRONMENT_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `environment` and `explain`.
Commands EnvironmentCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ENVIRONMENT_H_
