#ifndef CLIENT_CLI_COMMANDS_JUMP_H_
#define CLIENT_CLI_COMMANDS_JUMP_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `jump`.
Commands JumpCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_JUMP_H_
