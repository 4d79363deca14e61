#ifndef CLIENT_CLI_CHILD_H_
#define CLIENT_CLI_CHILD_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/agents/run.h"

namespace erun::status::cli {

struct ChildEnd : agents::CommandEnd {
  int signal = 0;            // The one that killed it.
  absl::Status not_started;  // Then `code` is 126 or 127.
};

// Runs a command on our own terminal until it ends, passing on the signals that
// are sent to us. They stay blocked afterwards, so that the caller can finish.
// Only for a process with one thread.
ChildEnd RunChild(std::vector<std::string> command);

// Ends this process by `signal`, as the child was ended.
void DieOf(int signal);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CHILD_H_
