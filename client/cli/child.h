#ifndef CLIENT_CLI_CHILD_H_
#define CLIENT_CLI_CHILD_H_

#include <unistd.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "server/agents/run.h"

namespace erun::status::cli {

struct ChildEnd : agents::CommandEnd {
  int signal = 0;            // The one that killed it.
  bool told_to_end = false;  // It was passed a SIGTERM or a SIGHUP.
  absl::Status not_started;  // Then `code` is 126 or 127.
};

struct ChildOptions {
  int in = STDIN_FILENO;
  int out = STDOUT_FILENO;
  // SIGKILL cannot be passed on, but the kernel can do it for us.
  bool dies_with_us = false;
  // Threads that this starts leave the signals alone.
  std::function<void(pid_t)> on_start;
};

// Runs a command on our own terminal until it ends, passing on the signals that
// are sent to us. They stay blocked afterwards, so that the caller can finish.
// Only for a process with one thread.
ChildEnd RunChild(std::vector<std::string> command,
                  const ChildOptions& options = {});

// Says something on stderr, where the child's own words go too.
void WarnBesideChild(std::string_view message);

// Ends this process by `signal`, as the child was ended.
void DieOf(int signal);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CHILD_H_
