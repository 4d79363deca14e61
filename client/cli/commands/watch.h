#ifndef CLIENT_CLI_COMMANDS_WATCH_H_
#define CLIENT_CLI_COMMANDS_WATCH_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `watch`.
Commands WatchCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_WATCH_H_
