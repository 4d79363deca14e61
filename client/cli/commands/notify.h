#ifndef CLIENT_CLI_COMMANDS_NOTIFY_H_
#define CLIENT_CLI_COMMANDS_NOTIFY_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `notify`: a test notification, and a hosted server's subscriptions.
Commands NotifyCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_NOTIFY_H_
