// Implements the GetTimeline RPC, which replays the event log to report when
// each session worked and when it waited for a person.
//
// A span is a stretch of time that one session spent in one state. A View is an
// immutable snapshot of the environments and their sessions.
#include "server/service/timeline_call.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/converting.h"
#include "server/base/errors.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/home/event_log.h"
#include "server/resolve/duration.h"
#include "server/resolve/timeline.h"
#include "server/service/session_filter.h"

namespace erun::status {
namespace {

constexpr size_t kMaxSpans = 200'000;

// Reads the sessions, then whether the log reaches back to `since`, and then
// the log itself. It reads the events before `since` too, because a span that
// is in the window may have begun at any time before it.
class TimelineSearch final : public Search {
 public:
  TimelineSearch(Backend& backend, Visibility visibility, SessionFilter session,
                 absl::Time since, bool summary, v1::Timeline& response)
      : backend_(backend),
        query_{.visibility = std::move(visibility)},
        session_(std::move(session)),
        since_(since),
        builder_(since, summary),
        response_(response) {}

  // Makes one read. It is called again for as long as the result is
  // kUnfinished.
  void Check(const Context& /*context*/, Callback<Found> done) override {
    const auto then = [&](auto take) {
      return Converting(std::move(done), std::bind_front(take, this));
    };
    if (source_ == nullptr) {
      source_ = backend_.Follow({.visibility = query_.visibility,
                                 .runs_commands = false,
                                 .changed = [] {},
                                 .listens = false});
      source_->Read(ViewSource::Trigger::kStart,
                    then(&TimelineSearch::TakeView));
    } else if (std::exchange(must_check_reach_, false)) {
      backend_.events().Read({.visibility = {query_.visibility.tenant},
                              .since = since_,
                              .limit = 1},
                             then(&TimelineSearch::TakeOldest));
    } else {
      backend_.events().Read(query_, then(&TimelineSearch::TakePage));
    }
  }

 private:
  absl::StatusOr<Found> TakeView(View view) {
    view_ = std::move(view);
    absl::Status resolved = session_.Resolve(view_, /*is_wait=*/false);
    if (!resolved.ok()) return resolved;
    return Found::kUnfinished;
  }

  // Records where the timeline is truncated, if events after `since` have
  // already expired.
  absl::StatusOr<Found> TakeOldest(const EventPage& page) {
    if (page.expired) {
      SetTime(page.entries.empty() ? absl::Now() : page.entries[0].logged_at,
              response_.mutable_truncated_before());
    }
    return Found::kUnfinished;
  }

  // Adds one page of events, and finishes the timeline after the last page. The
  // events of other sessions are read too, because they show when the machine
  // slept or the environment was silent.
  absl::StatusOr<Found> TakePage(EventPage page) {
    for (EventPage::Entry& entry : page.entries) {
      if (entry.clock_offset) {
        builder_.AddClockReading(entry.logged_at, *entry.clock_offset);
      }
      const absl::StatusOr<bool> is_wanted =
          entry.event.has_session() ? session_.Matches(entry.event.session())
                                    : true;
      if (!is_wanted.ok()) return is_wanted.status();
      if (*is_wanted) builder_.AddEvent(std::move(entry.event));
    }
    if (builder_.span_count() > kMaxSpans) {
      return Error(ErrorCode::kLimitExceeded,
                   absl::StrCat("the timeline has more than ", kMaxSpans,
                                " spans: ask for a later `since`, or for only "
                                "the `summary`"));
    }
    query_.after = page.cursor;
    if (page.more) return Found::kUnfinished;

    const absl::Time now = absl::Now();
    builder_.AddClockReading(now, absl::Seconds(ClockOffsetSeconds()));
    for (const View::Item& environment : view_) {
      for (const SessionSet::Item& session : environment->sessions) {
        if (session_.matches_all() || IdOfSession(*session) == session_.id()) {
          builder_.AddCurrent(*session, now);
        }
      }
    }
    std::move(builder_).Finish(response_);
    return Found::kAnswer;
  }

  Backend& backend_;
  EventQuery query_;
  SessionFilter session_;
  const absl::Time since_;
  // Whether it remains to check that the log reaches back to `since_`.
  bool must_check_reach_ = since_ != absl::InfinitePast();
  TimelineBuilder builder_;
  v1::Timeline& response_;
  View view_;
  std::unique_ptr<ViewSource> source_;
};

void GetTimeline(Backend& backend, LongPolls& polls, const Call& call,
                 const v1::GetTimelineRequest& request, v1::Timeline* response,
                 Done done) {
  absl::StatusOr<Visibility> visibility = backend.NarrowToVisibleEnvironment(
      call.caller, request.tenant(), request.owner(), request.environment());
  if (!visibility.ok()) return done(visibility.status());
  absl::StatusOr<SessionFilter> session =
      SessionFilter::Parse(request.session());
  if (!session.ok()) return done(session.status());
  const absl::StatusOr<absl::Time> since =
      ParseSince(request.since(), absl::Now());
  if (!since.ok()) return done(since.status());
  polls.Start(call, absl::ZeroDuration(),
              std::make_unique<TimelineSearch>(backend, *std::move(visibility),
                                               *std::move(session), *since,
                                               request.summary(), *response),
              std::move(done));
}

}  // namespace

void AddTimelineCall(Backend& backend, LongPolls& polls, Handlers& handlers) {
  handlers.Add(v1::StatusServiceApi::kGetTimeline, GetTimeline,
               std::ref(backend), std::ref(polls));
}

}  // namespace erun::status
