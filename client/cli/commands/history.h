#ifndef CLIENT_CLI_COMMANDS_HISTORY_H_
#define CLIENT_CLI_COMMANDS_HISTORY_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `history` and `cursor`.
Commands HistoryCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_HISTORY_H_
