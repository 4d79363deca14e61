// The overview, for people. `now` is by the server's clock where that is known.
#ifndef CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
#define CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_

#include <map>
#include <string>

#include "absl/time/time.h"
#include "client/cli/render/text.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status::cli {

// Returns the sessions, longest wait first, then the environments.
std::string OverviewText(const v1::Overview& overview, absl::Time now,
                         const Terminal& terminal);

// Returns one short line, with no newline, that is inert in tmux too.
std::string StatusLine(const v1::Overview& overview, absl::Time now);

// Returns each environment's and session's name, with a line on its state that
// does not change with the time.
std::map<std::string, std::string> StateLines(const v1::Overview& overview);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
