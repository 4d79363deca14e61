#ifndef CLIENT_CLI_COMMANDS_OVERVIEW_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_OVERVIEW_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// The program itself, `watch`, `wait` and `statusline`.
Commands OverviewCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_OVERVIEW_COMMANDS_H_
