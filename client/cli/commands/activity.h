#ifndef CLIENT_CLI_COMMANDS_ACTIVITY_H_
#define CLIENT_CLI_COMMANDS_ACTIVITY_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `activity` and the commands under it.
Commands ActivityCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ACTIVITY_H_
