#ifndef CLIENT_CLI_PARSER_H_
#define CLIENT_CLI_PARSER_H_

#include <string>
#include <vector>

#include "client/cli/command.h"

namespace erun::status::cli {

// Runs the command that `arguments` name, and returns the program's exit
// status. The first command, named "", is the program itself.
int Run(const Commands& commands, std::vector<std::string> arguments);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_PARSER_H_
