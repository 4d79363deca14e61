#ifndef CLIENT_CLI_COMMANDS_REGISTRY_COMMANDS_H_
#define CLIENT_CLI_COMMANDS_REGISTRY_COMMANDS_H_

#include "client/cli/command.h"

namespace erun::status::cli {

// `environments create|list|get|delete`: a hosted server's registry.
Commands RegistryCommands();

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_REGISTRY_COMMANDS_H_
