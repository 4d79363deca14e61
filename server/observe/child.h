#ifndef SERVER_OBSERVE_CHILD_H_
#define SERVER_OBSERVE_CHILD_H_

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "server/resolve/command.h"

namespace erun::status {

// When the commands of one reading must be over.
struct ChildLimits {
  absl::Duration Left() const {
    return timeout - absl::FromChrono(std::chrono::steady_clock::now() - start);
  }

  std::chrono::steady_clock::time_point start;
  absl::Duration timeout;
  std::stop_token stop;
};

// Returns the path of a command's program, or "". A name with no slash is
// ERUN_<NAME>_BIN, else found on PATH.
std::string FindProgram(const std::string& name);

// Runs a command with no shell, and blocks until it ends or a limit is reached.
// It gets `input` and no other descriptor, and each stream is cut at 1 MiB.
// Nothing is left of its process group afterwards.
Outcome RunChild(const Command& command, const ChildLimits& limits,
                 std::string_view input = "");

}  // namespace erun::status

#endif  // SERVER_OBSERVE_CHILD_H_
