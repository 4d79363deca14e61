// erun-status: the command line.

#include "client/cli/command.h"
#include "client/cli/commands/activity_commands.h"
#include "client/cli/commands/environment_commands.h"
#include "client/cli/commands/exit_commands.h"
#include "client/cli/commands/hooks_commands.h"
#include "client/cli/commands/overview_commands.h"
#include "client/cli/commands/registry_commands.h"
#include "client/cli/commands/token_commands.h"
#include "client/cli/parser.h"
#include "server/base/bundled_files.h"

int main(int argc, char** argv) {
  namespace cli = erun::status::cli;
  erun::status::UseBundledFiles();
  cli::Commands commands;
  // In the order of --help.
  for (const cli::Commands& more : {
           cli::OverviewCommands(),
           cli::EnvironmentCommands(),
           cli::ActivityCommands(),
           cli::HooksCommands(),
           cli::ExitCommands(),
           cli::RegistryCommands(),
           cli::TokenCommands(),
       }) {
    commands.insert(commands.end(), more.begin(), more.end());
  }
  return cli::Run(commands, {argv + 1, argv + argc});
}
