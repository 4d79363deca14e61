#ifndef CLIENT_CLI_COMMANDS_ACP_H_
#define CLIENT_CLI_COMMANDS_ACP_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `acp`.
Commands AcpCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ACP_H_
