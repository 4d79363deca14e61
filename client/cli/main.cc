// erun-status: the command line.

#include "client/cli/activity_commands.h"
#include "client/cli/command.h"
#include "client/cli/environment_commands.h"
#include "client/cli/exit_commands.h"
#include "client/cli/hooks_commands.h"
#include "client/cli/overview_commands.h"
#include "client/cli/parser.h"
#include "client/cli/registry_commands.h"
#include "client/cli/token_commands.h"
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
