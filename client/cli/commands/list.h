#ifndef CLIENT_CLI_COMMANDS_LIST_H_
#define CLIENT_CLI_COMMANDS_LIST_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `list`.
Commands ListCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_LIST_H_
