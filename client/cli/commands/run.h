#ifndef CLIENT_CLI_COMMANDS_RUN_H_
#define CLIENT_CLI_COMMANDS_RUN_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `run`.
Commands RunCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_RUN_H_
