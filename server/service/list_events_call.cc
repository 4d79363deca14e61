// Implements the ListEvents RPC, which returns the events after a cursor (an
// opaque position in the event log). If there are none yet, the call may wait
// for one as a long poll.
#include "server/service/list_events_call.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/resolve/duration.h"
#include "server/service/event_search.h"

namespace erun::status {
namespace {

// Answers ListEvents with the first page that has events or reports that events
// have expired.
class PageSearch final : public EventSearch {
 public:
  PageSearch(Backend& backend, RecentEvents* recent, EventQuery query,
             SessionFilter session, v1::ListEventsResponse& response)
      : EventSearch(backend, std::move(query), std::move(session),
                    {.recent = recent,
                     .wants_view = false,
                     .stops_at_now = recent == nullptr}),
        response_(response) {}

 private:
  Found TakePage(EventPage page) override {
    for (EventPage::Entry& entry : page.entries) {
      *response_.add_events() = std::move(entry.event);
    }
    response_.set_cursor(page.cursor);
    response_.set_more(page.more);
    response_.set_expired(page.expired);
    if (!page.entries.empty() || page.expired) return Found::kAnswer;
    return page.more ? Found::kUnfinished : Found::kNothing;
  }

  v1::ListEventsResponse& response_;
};

void ListEvents(Backend& backend, RecentEvents& recent, LongPolls& polls,
                const Call& call, const v1::ListEventsRequest& request,
                v1::ListEventsResponse* response, Done done) {
  absl::StatusOr<Visibility> visibility = backend.NarrowToVisibleEnvironment(
      call.caller, request.tenant(), request.owner(), request.environment());
  if (!visibility.ok()) return done(visibility.status());
  absl::StatusOr<SessionFilter> session =
      SessionFilter::Parse(request.session());
  if (!session.ok()) return done(session.status());
  const absl::StatusOr<absl::Duration> timeout =
      ParsePollTimeout("wait", request.wait(), absl::ZeroDuration());
  if (!timeout.ok()) return done(timeout.status());
  const absl::StatusOr<absl::Time> since =
      ParseSince(request.since(), absl::Now());
  if (!since.ok()) return done(since.status());
  if (request.limit() < 0) {
    return done(
        Error(ErrorCode::kInvalidArgument, "limit must not be negative"));
  }
  const int limit = request.limit() == 0
                        ? EventSearch::kMaxEvents
                        : std::min(request.limit(), EventSearch::kMaxEvents);
  EventQuery query = {.visibility = *std::move(visibility),
                      .since = *since,
                      .after = std::string(Trim(request.after())),
                      .limit = static_cast<size_t>(limit)};
  polls.Start(call, *timeout,
              std::make_unique<PageSearch>(
                  backend, *timeout > absl::ZeroDuration() ? &recent : nullptr,
                  std::move(query), *std::move(session), *response),
              std::move(done));
}

}  // namespace

void AddListEventsCall(Backend& backend, RecentEvents& recent, LongPolls& polls,
                       Handlers& handlers) {
  handlers.Add(v1::StatusServiceApi::kListEvents, ListEvents, std::ref(backend),
               std::ref(recent), std::ref(polls));
}

}  // namespace erun::status
