#ifndef CLIENT_CLI_COMMANDS_WAIT_H_
#define CLIENT_CLI_COMMANDS_WAIT_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `wait`.
Commands WaitCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_WAIT_H_
