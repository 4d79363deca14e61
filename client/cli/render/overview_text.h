// The overview, for people. `now` is by the server's clock where that is known.
#ifndef CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
#define CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "client/cli/render/text.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status::cli {

// Returns words such as ", 2 background tasks", or none.
std::string BackgroundNote(const v1::SessionOverview& session);

// The ids of some sessions as they are shown: short, unless two begin alike.
class ShownIds {
 public:
  // `id` must outlive this.
  void Add(std::string_view id);
  std::string Of(std::string_view id) const;

 private:
  std::map<std::string_view, std::string_view> only_;  // Empty if not one.
};

// A table of sessions. Its second column tells a time.
Row SessionHeadings(std::string_view time);
Row SessionRow(const v1::SessionOverview& session, const Cell& time,
               const ShownIds& ids);

// Tells a session from every other of an overview.
std::string KeyOf(const v1::SessionOverview& session);

// Returns the sessions that OverviewText() has rows for, in their order.
std::vector<const v1::SessionOverview*> ShownSessions(
    const v1::Overview& overview, absl::Time now);

// Returns the session that has waited longest on a person, or null.
const v1::SessionOverview* LongestWait(const v1::Overview& overview);

// Returns the sessions, then the environments. In each, trouble comes first;
// then the longest wait. The session with the key `selected` gets kCursor.
std::string OverviewText(const v1::Overview& overview, absl::Time now,
                         const Terminal& terminal,
                         std::string_view selected = "");

// Returns one short line, with no newline, that is inert in tmux too.
std::string StatusLine(const v1::Overview& overview, absl::Time now);

// Returns each environment's and session's name, with a line on its state that
// does not change with the time.
std::map<std::string, std::string> StateLines(const v1::Overview& overview);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_OVERVIEW_TEXT_H_
