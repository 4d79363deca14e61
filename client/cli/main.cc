// erun-status: the command line.

#include "client/cli/command.h"
#include "client/cli/parser.h"

int main(int argc, char** argv) {
  namespace cli = erun::status::cli;
  cli::Commands commands;
  // In the order of --help.
  for (const cli::Commands& more : {
           cli::Commands{{.name = ""},
                         {.name = "activity"},
                         {.name = "activity ai-session"}},
       }) {
    commands.insert(commands.end(), more.begin(), more.end());
  }
  return cli::Run(commands, {argv + 1, argv + argc});
}
