#ifndef CLIENT_CLI_COMMANDS_PRUNE_H_
#define CLIENT_CLI_COMMANDS_PRUNE_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `activity ai-session prune`.
Commands PruneCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_PRUNE_H_
