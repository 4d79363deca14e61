#ifndef SERVER_RESOLVE_TIME_SPENT_H_
#define SERVER_RESOLVE_TIME_SPENT_H_

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/base/proto_time.h"
#include "server/resolve/attention.h"

namespace erun::status {

// Adds up how long sessions worked, and how long they waited on a person. A
// state counts from its event to the session's next one.
class TimeSpent {
 public:
  using SessionKey = std::tuple<std::string, std::string, std::string>;

  struct Total {
    absl::Duration worked;
    absl::Duration waited;
    std::set<SessionKey> sessions;
  };

  // Only time from `since` on counts.
  explicit TimeSpent(absl::Time since) : since_(since) {}

  // Takes every event, oldest first. One before `since` may still hold then.
  void Add(const v1::Event& event) {
    if (!event.has_session()) return;
    v1::Event& last = last_[KeyOf(event.session())];
    // Nobody saw when a lost session stopped, only that it had.
    if (event.session().end_reason() != v1::END_REASON_LOST) {
      Count(last, ToTime(event.time()));
    }
    last = event;
  }

  // Returns the totals by project. A session's last state counts up to `now` if
  // the overview confirms that it still holds.
  std::map<std::string, Total> Finish(const v1::Overview& overview,
                                      absl::Time now) && {
    for (const v1::EnvironmentOverview& environment : overview.environments()) {
      for (const v1::SessionOverview& session : environment.sessions()) {
        const v1::Event& last = last_[KeyOf(session)];
        if (IsWorking(session) == IsWorking(last.session()) &&
            NeedsYou(session) == NeedsYou(last.session())) {
          Count(last, now);
        }
      }
    }
    return std::move(totals_);
  }

 private:
  static SessionKey KeyOf(const v1::SessionOverview& session) {
    return {session.tenant(), session.environment(),
            session.status().session_id()};
  }

  void Count(const v1::Event& event, absl::Time end) {
    const v1::SessionOverview& session = event.session();
    if (end < since_ || !(IsWorking(session) || NeedsYou(session))) return;
    const absl::Time start = std::max(since_, ToTime(event.time()));
    Total& total = totals_[session.project()];
    // The clock may have been set back.
    (IsWorking(session) ? total.worked : total.waited) +=
        std::max(end - start, absl::ZeroDuration());
    total.sessions.insert(KeyOf(session));
  }

  absl::Time since_;
  std::map<SessionKey, v1::Event> last_;
  std::map<std::string, Total> totals_;
};

}  // namespace erun::status

#endif  // SERVER_RESOLVE_TIME_SPENT_H_
