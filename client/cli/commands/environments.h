#ifndef CLIENT_CLI_COMMANDS_ENVIRONMENTS_H_
#define CLIENT_CLI_COMMANDS_ENVIRONMENTS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `environments`: a hosted server's registry.
Commands EnvironmentsCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ENVIRONMENTS_H_
