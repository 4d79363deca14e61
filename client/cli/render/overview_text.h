// The overview, for people. `now` is by the server's clock where that is known.
#ifndef CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
#define CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "client/cli/render/text.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status::cli {

// Returns words such as ", 2 background tasks", or none.
std::string BackgroundNote(const v1::SessionOverview& session);

// A table of sessions. Its second column tells a time.
Row SessionHeadings(std::string_view time);
Row SessionRow(const v1::SessionOverview& session, const Cell& time);

// Returns the sessions, then the environments. In each, trouble comes first;
// then the longest wait.
std::string OverviewText(const v1::Overview& overview, absl::Time now,
                         const Terminal& terminal);

// Returns one short line, with no newline, that is inert in tmux too.
std::string StatusLine(const v1::Overview& overview, absl::Time now);

// Returns each environment's and session's name, with a line on its state that
// does not change with the time.
std::map<std::string, std::string> StateLines(const v1::Overview& overview);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
