#ifndef CLIENT_CLI_COMMANDS_COMPLETION_H_
#define CLIENT_CLI_COMMANDS_COMPLETION_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `completion`. It reads `all` only when it runs.
Commands CompletionCommands(const Commands& all);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_COMPLETION_H_
