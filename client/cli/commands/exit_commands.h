#ifndef CLIENT_CLI_COMMANDS_EXIT_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_EXIT_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `run`, which reports that sessions have ended, and `activity ai-session
// prune`, which removes those that have.
Commands ExitCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_EXIT_COMMANDS_H_
