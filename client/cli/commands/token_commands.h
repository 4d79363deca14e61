#ifndef CLIENT_CLI_COMMANDS_TOKEN_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_TOKEN_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `token keygen|mint`: tokens for a server that has no identity provider.
Commands TokenCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_TOKEN_COMMANDS_H_
