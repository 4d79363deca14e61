#ifndef CLIENT_CLI_COMMANDS_HOOKS_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_HOOKS_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `hooks install`, `hooks uninstall` and `hooks status`.
Commands HooksCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_HOOKS_COMMANDS_H_
