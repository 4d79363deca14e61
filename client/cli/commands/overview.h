#ifndef CLIENT_CLI_COMMANDS_OVERVIEW_H_
#define CLIENT_CLI_COMMANDS_OVERVIEW_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// The program itself, and `statusline`.
Commands OverviewCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_OVERVIEW_H_
