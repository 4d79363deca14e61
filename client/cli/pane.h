#ifndef CLIENT_CLI_PANE_H_
#define CLIENT_CLI_PANE_H_

#include <string>

#include "absl/status/statusor.h"
#include "erun/status/v1/session.pb.h"

namespace erun::status::cli {

struct Jump {
  bool selected = false;  // Whether tmux now shows the session's pane.
  std::string words;      // Where the session is, in one line for a person.
};

// Selects a session's pane, if it runs in tmux on this machine. It is an error
// only if tmux then fails.
absl::StatusOr<Jump> JumpTo(const v1::SessionOverview& session);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_PANE_H_
