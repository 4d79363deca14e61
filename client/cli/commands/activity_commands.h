#ifndef CLIENT_CLI_COMMANDS_ACTIVITY_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_ACTIVITY_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `activity`, with its sessions, status, touch and leases.
Commands ActivityCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_ACTIVITY_COMMANDS_H_
