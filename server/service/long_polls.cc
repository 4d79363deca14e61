// Runs each long poll as a scheduler job, which repeats the call's search
// whenever it is woken and at a fixed period.
//
// A long poll is a call that stays open until its search finds an answer or its
// timeout passes.
#include "server/service/long_polls.h"

#include <algorithm>
#include <optional>
#include <stop_token>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/resolve/duration.h"

namespace erun::status {
namespace {

constexpr absl::Duration kMaxTimeout = absl::Seconds(60);

absl::Status Stopping() {
  return Error(ErrorCode::kUnavailable, "the server is stopping");
}

}  // namespace

absl::StatusOr<absl::Duration> ParsePollTimeout(std::string_view name,
                                                std::string_view text,
                                                absl::Duration if_empty) {
  if (text.empty()) return if_empty;
  const std::optional<absl::Duration> timeout =
      ParseDurationWithDays(Trim(text));
  if (!timeout || *timeout < absl::ZeroDuration()) {
    return Error(ErrorCode::kInvalidArgument,
                 absl::StrCat(name, " must be a duration such as 30s; got ",
                              Quote(text)));
  }
  return std::min(*timeout, kMaxTimeout);
}

// One open call. Each run of its job makes one check, or completes the call.
class LongPolls::Poll {
 public:
  Poll(LongPolls& owner, const Call& call, absl::Duration timeout,
       std::unique_ptr<Search> search, Done done)
      : owner_(owner),
        call_(call),
        search_(std::move(search)),
        done_(std::move(done)) {
    // Shortens the wait to `limit`, if that comes first, and makes the call end
    // with this error then.
    const auto end_by = [&](absl::Time limit, ErrorCode code,
                            std::string_view why) {
      const absl::Duration left = limit - owner_.scheduler_.WallTime();
      if (timeout == absl::ZeroDuration() || left >= timeout) return;
      timeout = left;
      status_at_end_ = Error(code, why);
    };
    end_by(call.deadline, ErrorCode::kDeadlineExceeded, "the deadline passed");
    end_by(call.caller.expires, ErrorCode::kUnauthenticated,
           "the token has expired");
    end_ = owner_.scheduler_.Now() + timeout;
  }

  void Wake() { job_.Wake(); }

  // This poll's position in the owner's list, so that it can erase itself.
  std::list<Poll>::iterator place;

 private:
  void Run(Job::Finish finish) {
    if (waiting_ && !outcome_) outcome_ = ReasonToEnd();
    if (outcome_) return Complete();
    search_->Check({.periodic = period_.Elapsed(), .wake = [this] { Wake(); }},
                   [this, finish = std::move(finish)](
                       const absl::StatusOr<Search::Found>& found) mutable {
                     finish(AfterCheck(found));
                   });
  }

  // Records a check's result, and returns the delay before the job runs again.
  NextRun AfterCheck(const absl::StatusOr<Search::Found>& found) {
    waiting_ = found.ok() && *found == Search::Found::kNothing;
    if (!found.ok() || *found == Search::Found::kAnswer) {
      outcome_ = found.status();
    } else if (waiting_) {
      outcome_ = ReasonToEnd();
    }
    if (outcome_ || !waiting_) return absl::ZeroDuration();
    return std::min(end_ - owner_.scheduler_.Now(), period_.Remaining());
  }

  // Returns how a call that has no answer must end now, or nothing if it may go
  // on waiting.
  std::optional<absl::Status> ReasonToEnd() {
    if (owner_.check_token_) {
      absl::Status revoked = owner_.check_token_(call_.caller);
      if (!revoked.ok()) return revoked;
    }
    if (owner_.scheduler_.Now() >= end_) return status_at_end_;
    // Before the first wait, ask the transport to hold the call open and to
    // report a disconnect.
    if (!on_client_gone_) {
      absl::StatusOr<std::stop_token> gone = call_.hold();
      if (!gone.ok()) return gone.status();
      client_gone_ = *std::move(gone);
      on_client_gone_.emplace(client_gone_, [this] { Wake(); });
    }
    if (client_gone_.stop_requested()) return absl::OkStatus();
    const absl::MutexLock lock(owner_.mutex_);
    return owner_.stopped_ ? std::optional(Stopping()) : std::nullopt;
  }

  // Completes the call, and then destroys this object.
  void Complete() {
    // Release these two first, because they refer to the call, which is freed
    // once `done_` runs.
    on_client_gone_.reset();
    search_ = nullptr;
    std::exchange(done_, nullptr)(outcome_.value_or(absl::OkStatus()));
    const absl::MutexLock lock(owner_.mutex_);
    owner_.polls_.erase(place);
  }

  LongPolls& owner_;
  const Call& call_;
  std::unique_ptr<Search> search_;
  Done done_;
  MonotonicTime end_;
  // The call's status if it reaches `end_` with no answer.
  absl::Status status_at_end_;
  Period period_{owner_.scheduler_, kCheckPeriod};
  bool waiting_ = false;  // The last check read everything, and found nothing.
  // Set once the call is to complete, with this status.
  std::optional<absl::Status> outcome_;
  std::stop_token client_gone_;
  std::optional<std::stop_callback<std::function<void()>>> on_client_gone_;
  Job job_{owner_.scheduler_,
           [this](Job::Finish finish) { Run(std::move(finish)); }};
};

LongPolls::LongPolls(Scheduler& scheduler, TokenCheck check_token)
    : scheduler_(scheduler), check_token_(std::move(check_token)) {}

LongPolls::~LongPolls() {
  Stop();
  Join();
}

void LongPolls::Start(const Call& call, absl::Duration timeout,
                      std::unique_ptr<Search> search, Done done) {
  absl::ReleasableMutexLock lock(mutex_);
  if (stopped_) {
    lock.Release();
    return done(Stopping());
  }
  const auto poll = polls_.emplace(polls_.end(), *this, call, timeout,
                                   std::move(search), std::move(done));
  poll->place = poll;
  poll->Wake();
}

void LongPolls::Stop() {
  const absl::MutexLock lock(mutex_);
  stopped_ = true;
  for (Poll& poll : polls_) poll.Wake();
}

void LongPolls::Join() {
  const auto none_left = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return polls_.empty();
  };
  const absl::MutexLock lock(mutex_, absl::Condition(&none_left));
}

}  // namespace erun::status
