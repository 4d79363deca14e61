// Implements the Wait RPC. Each request becomes a Search, which LongPolls runs
// repeatedly until it finds an answer or times out.
//
// EventWait answers a request that has a cursor, which is an opaque position in
// the event log, by reading the log from there. StateWait answers a request
// that has none, by watching the sessions' current states.
//
// A goal is the set of states that the `until` parameter lists. A Visibility
// selects the tenants, environments and owners that a caller may see. A View is
// an immutable snapshot of the environments and their sessions.
#include "server/service/wait_call.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/resolve/attention.h"
#include "server/resolve/session.h"
#include "server/resolve/target.h"
#include "server/service/event_search.h"
#include "server/service/session_filter.h"
#include "server/service/view.h"
#include "server/service/wait_goal.h"

namespace erun::status {
namespace {

using Found = Search::Found;
using FoundOr = absl::StatusOr<Found>;
using Trigger = ViewSource::Trigger;

constexpr absl::Duration kDefaultTimeout = absl::Seconds(30);

// The cursors that StateWait returns. The client sends the cursor back in its
// next call, which tells the server whether the session had already ended.
constexpr std::string_view kStateOpen = "state-open";
constexpr std::string_view kStateEnded = "state-ended";

// Adds a warning if the request names an environment that does not exist,
// because the wait may then never end.
void WarnOfMissingEnvironment(const View& view, const Visibility& visibility,
                              v1::WaitResponse& response) {
  // The implicit environment, local/host, stands for this machine and
  // exists even before it has a session.
  if (!view.empty() || visibility.Shows(ImplicitTarget())) return;
  std::string name =
      visibility.environment.empty() ? "" : Quote(visibility.environment) + " ";
  if (!visibility.tenant.empty()) {
    absl::StrAppend(&name, "of tenant ", Quote(visibility.tenant), " ");
  }
  response.add_warnings(absl::StrCat("no environment ", name,
                                     "exists; waiting for it to appear"));
}

// Returns the ended session with this id. Returns null if no session has the
// id, or if one that has it is still open in any environment.
const v1::SessionOverview* EndOf(const std::string& id, const View& view) {
  const v1::SessionOverview* ended = nullptr;
  for (const View::Item& environment : view) {
    const auto session = environment->sessions.Find(id);
    if (session == nullptr) continue;
    if (!HasEnded(*session)) return nullptr;
    ended = session.get();
  }
  return ended;
}

void WarnOfEnd(const v1::SessionOverview& ended, v1::WaitResponse& response) {
  response.add_warnings(absl::StrCat(
      "session ", Quote(ended.status().session_id()), " has already ended (",
      ended.status().reason(), "); waiting for it to be resumed"));
}

// Replaces the response with a final outcome for `session`.
Found Answer(v1::WaitOutcome outcome, const v1::SessionOverview& session,
             v1::WaitResponse& response) {
  response.Clear();
  response.set_outcome(outcome);
  *response.mutable_session() = session;
  return Found::kAnswer;
}

// Answers a Wait that has a cursor with the first later event that meets the
// goal or ends the named session.
class EventWait final : public EventSearch {
 public:
  EventWait(Backend& backend, RecentEvents* recent, EventQuery query,
            SessionFilter session, WaitGoal goal, v1::WaitResponse& response)
      : EventSearch(
            backend, std::move(query), std::move(session),
            {.recent = recent, .wants_view = true, .stops_at_now = false}),
        goal_(std::move(goal)),
        response_(response) {}

 private:
  absl::Status TakeView(const View& view) override {
    absl::Status named = session().Resolve(view, /*is_wait=*/true);
    WarnOfMissingEnvironment(view, visibility(), response_);
    if (const auto* ended = EndOf(session().id(), view)) {
      WarnOfEnd(*ended, response_);
      // A new session may soon reuse the ended session's label or branch, so
      // keep matching by name.
      if (session().is_label_or_branch_of(*ended)) session().Unresolve();
    }
    return named;
  }

  Found TakePage(EventPage page) override {
    if (page.expired) {
      response_.add_warnings(
          "events after the cursor are no longer kept, so what is waited for "
          "may have passed");
    }
    for (const auto& entry : page.entries) {
      const v1::Event& event = entry.event;
      const bool met = goal_.IsMetBy(event);
      if (met || (!session().matches_all() && !event.attention_only() &&
                  HasEnded(event.session()))) {
        Answer(met ? v1::WAIT_OUTCOME_MET : v1::WAIT_OUTCOME_ENDED,
               event.session(), response_);
        response_.set_cursor(entry.cursor);
        return Found::kAnswer;
      }
    }
    response_.set_outcome(v1::WAIT_OUTCOME_PENDING);
    response_.set_cursor(page.cursor);
    return page.more ? Found::kUnfinished : Found::kNothing;
  }

  const WaitGoal goal_;
  v1::WaitResponse& response_;
};

// Answers a Wait that has no event cursor. This watches the sessions rather
// than the event log, because erun itself also writes session files, and only a
// running server would log events for those writes.
class StateWait final : public Search {
 public:
  StateWait(Backend& backend, Visibility visibility, SessionFilter session,
            WaitGoal goal, bool could_end, v1::WaitResponse& response)
      : backend_(backend),
        visibility_(std::move(visibility)),
        session_(std::move(session)),
        goal_(std::move(goal)),
        could_end_(could_end),
        response_(response) {}

  void Check(const Context& context, Callback<Found> done) override {
    const Trigger trigger = source_ == nullptr ? Trigger::kStart
                            : context.periodic ? Trigger::kTick
                                               : Trigger::kChange;
    if (source_ == nullptr) {
      source_ =
          backend_.Follow({visibility_, /*runs_commands=*/false, context.wake});
    }
    source_->Read(trigger, [this, done = std::move(done)](
                               const absl::StatusOr<View>& view) mutable {
      absl::Status status = view.status();
      // Resolve the name again on each check, until it refers to an open
      // session.
      if (status.ok() && !session_.matches_all() && !IsOpen(view_)) {
        status = session_.Resolve(*view, /*is_wait=*/true);
      }
      done(status.ok() ? CheckView(*view) : status);
    });
  }

 private:
  // Answers the wait if a session that changed since the last view meets the
  // goal, or the named session has ended. Otherwise prepares the pending
  // response.
  FoundOr CheckView(const View& view) {
    ViewDiff diff(std::exchange(view_, view), view);
    while (const std::optional<ViewDiff::Change> change = diff.Next()) {
      const auto& session = change->session.after;
      if (session == nullptr) continue;
      const bool is_named =
          session_.matches_all() || IdOfSession(*session) == session_.id();
      if (is_named && goal_.IsMetBy(*session)) {
        return Answer(v1::WAIT_OUTCOME_MET, *session, response_);
      }
    }
    if (goal_.includes_idle() && !IsRecorded(view)) {
      const v1::SessionOverview idle = ToOverview(
          {visibility_.tenant, visibility_.environment}, {.id = session_.id()});
      return Answer(v1::WAIT_OUTCOME_MET, idle, response_);
    }
    // Report an end only if it happened during the wait. A session that had
    // already ended may be about to be resumed.
    const v1::SessionOverview* ended = EndOf(session_.id(), view);
    if (ended != nullptr && could_end_) {
      return Answer(v1::WAIT_OUTCOME_ENDED, *ended, response_);
    }
    could_end_ = ended == nullptr;

    response_.Clear();
    response_.set_outcome(v1::WAIT_OUTCOME_PENDING);
    response_.set_cursor(could_end_ ? kStateOpen : kStateEnded);
    WarnOfMissingEnvironment(view, visibility_, response_);
    if (ended != nullptr) WarnOfEnd(*ended, response_);
    return Found::kNothing;
  }

  bool IsOpen(const View& view) const {
    return IsRecorded(view) && EndOf(session_.id(), view) == nullptr;
  }

  bool IsRecorded(const View& view) const {
    for (const View::Item& environment : view) {
      if (environment->sessions.Find(session_.id())) return true;
    }
    return false;
  }

  Backend& backend_;
  const Visibility visibility_;
  SessionFilter session_;
  const WaitGoal goal_;
  // Whether the session had not ended at the last check, so that an end is
  // news.
  bool could_end_;
  v1::WaitResponse& response_;
  View view_;
  std::unique_ptr<ViewSource> source_;
};

void Wait(Backend& backend, RecentEvents& recent, LongPolls& polls,
          const Call& call, const v1::WaitRequest& request,
          v1::WaitResponse* response, Done done) {
  absl::StatusOr<Visibility> visibility =
      backend.Narrow(call.caller, request.tenant(), request.owner());
  if (!visibility.ok()) return done(visibility.status());
  // An environment that the caller may not see is treated as one that does not
  // exist, which gets a warning and no error.
  NarrowToEnvironment(request.environment(), *visibility);
  absl::StatusOr<WaitGoal> goal = WaitGoal::Parse(request.until());
  if (!goal.ok()) return done(goal.status());
  absl::StatusOr<SessionFilter> session =
      SessionFilter::Parse(request.session());
  if (!session.ok()) return done(session.status());
  const absl::StatusOr<absl::Duration> timeout =
      ParsePollTimeout("timeout", request.timeout(), kDefaultTimeout);
  if (!timeout.ok()) return done(timeout.status());
  const std::string_view after = Trim(request.after());
  const bool by_state =
      after.empty() || after == kStateOpen || after == kStateEnded;
  if (goal->includes_idle() && (session->matches_all() || !by_state)) {
    return done(Error(
        ErrorCode::kInvalidArgument,
        "`until` idle needs `session` and no `after`, since it means that "
        "nothing is recorded; an agent that has finished is awaiting-input"));
  }
  std::unique_ptr<Search> search;
  if (by_state) {
    search = std::make_unique<StateWait>(backend, *std::move(visibility),
                                         *std::move(session), *std::move(goal),
                                         after == kStateOpen, *response);
  } else {
    search = std::make_unique<EventWait>(
        backend, *timeout > absl::ZeroDuration() ? &recent : nullptr,
        EventQuery{.visibility = *std::move(visibility),
                   .after = std::string(after)},
        *std::move(session), *std::move(goal), *response);
  }
  polls.Start(call, *timeout, std::move(search), std::move(done));
}

}  // namespace

void AddWaitCall(Backend& backend, RecentEvents& recent, LongPolls& polls,
                 Handlers& handlers) {
  handlers.Add(v1::StatusServiceApi::kWait, Wait, std::ref(backend),
               std::ref(recent), std::ref(polls));
}

}  // namespace erun::status
