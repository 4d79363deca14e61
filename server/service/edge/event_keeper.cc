#include "server/service/edge/event_keeper.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "erun/status/v1/service.json.h"
#include "google/protobuf/arena.h"
#include "server/base/attempt.h"
#include "server/base/log.h"
#include "server/home/event_log.h"
#include "server/resolve/verdict.h"

namespace erun::status {
namespace {

// Says when a period has passed, by the steady clock.
class Timer {
 public:
  explicit Timer(absl::Duration period) : period_(period) {}

  bool Due() {
    const auto now = std::chrono::steady_clock::now();
    if (absl::FromChrono(now - last_) < period_) return false;
    last_ = now;
    return true;
  }

 private:
  absl::Duration period_;
  std::chrono::steady_clock::time_point last_ =
      std::chrono::steady_clock::now();
};

void ExpireEvents(absl::Duration keep) {
  // A tenth more than `keep` may so stay on the disk, in about ten segments.
  const absl::Time now = absl::Now();
  EventLog().Expire(ToInstant(now - keep), ToInstant(now - keep / 10));
}

}  // namespace

EventKeeper::EventKeeper(Observer& observer, EventOptions options)
    : observer_(observer), options_(options), thread_([this] { Run(); }) {
  observer_.announcer().Add(this);
}

void EventKeeper::Stop() {
  observer_.announcer().Remove(this);
  {
    const absl::MutexLock lock(mutex_);
    due_ = stopped_ = true;
  }
  if (thread_.joinable()) thread_.join();
}

// A reading or the config changed. One environment's own change is mostly of a
// session, and can wait for the next second.
void EventKeeper::OnChange(const std::optional<Target>& target) {
  if (target) return;
  const absl::MutexLock lock(mutex_);
  due_ = true;
}

void EventKeeper::Refresh(const Visibility& visibility) {
  const auto snapshot = observer_.LoadSnapshot();
  if (!snapshot.ok()) return;
  for (const auto& [target, environment] : (*snapshot)->config().environments) {
    if (visibility.Shows(target) && environment.error.ok()) {
      observer_.RefreshReadings(environment);
    }
  }
}

void EventKeeper::Run() {
  Timer expiry(std::min(options_.keep / 10, absl::Hours(1)));
  Timer diagnosis(options_.diagnose_every > absl::ZeroDuration()
                      ? options_.diagnose_every
                      : absl::InfiniteDuration());
  absl::Status last_failure;
  for (bool first = true;; first = false) {
    if (diagnosis.Due()) Refresh(observer_.bound());
    absl::Status status;
    if (expiry.Due() || first) {
      status = Attempt([this] { ExpireEvents(options_.keep); });
    }
    status.Update(LogStates());
    if (!status.ok() && status != last_failure) {
      LogWarning(absl::StrCat("cannot keep the events: ", status.message()));
      last_failure = status;
    }
    // Many readings may finish together.
    absl::SleepFor(absl::Milliseconds(10));

    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&due_), absl::Seconds(1));
    if (stopped_) return;
    due_ = false;
  }
}

absl::Status EventKeeper::LogStates() {
  const auto snapshot = observer_.LoadSnapshot();
  if (!snapshot.ok()) return snapshot.status();
  absl::Status status;
  const Config& config = (*snapshot)->config();
  std::erase_if(logged_,
                [&](const auto& each) { return !config.Find(each.first); });
  for (const auto& [target, environment] : config.environments) {
    if (!observer_.bound().Shows(target) || !environment.error.ok()) continue;
    LoggedState& logged = logged_.try_emplace(target, target).first->second;
    status.Update(Attempt([&] {
      if (!logged.Claim()) return;
      LogState(observer_.ObserveAtOnce(*snapshot, environment), logged);
    }));
  }
  return status;
}

void EventKeeper::LogState(const Observation& seen, LoggedState& logged) {
  const Environment& environment = *seen.environment;
  google::protobuf::Arena arena;
  const Decision decision = Decide(
      seen.Assess(google::protobuf::Arena::Create<v1::IdleStatus>(&arena)));
  const std::string_view state = v1::Spelling(decision.state);
  if (state == logged.state()) return;
  const bool failed = decision.state == v1::LIFECYCLE_STATE_DEPLOY_FAILED;

  // What another server logged is not undone by an older reading of ours.
  const auto lacks = [&](const auto& reading) {
    return reading == nullptr || reading->at < ToTime(logged.claimed_as_of());
  };
  const bool lacks_power = decision.rule == 1 &&
                           observer_.options().refresh_cloud &&
                           environment.instance && lacks(seen.instance);
  const bool lacks_diagnosis = decision.rule > 1 &&
                               !environment.deploy.context.empty() &&
                               lacks(seen.diagnosis);
  if (logged.state().empty()) {
    // The first state that is seen is no change, but a failed deploy is news.
    if (lacks_power) return;
    if (!failed) return logged.Set(state);
  } else if (lacks_power || lacks_diagnosis) {
    return observer_.RefreshReadings(environment);
  } else if (logged.state() ==
                 v1::Spelling(v1::LIFECYCLE_STATE_DEPLOY_FAILED) &&
             decision.rule > 1 && seen.diagnosis != nullptr &&
             seen.diagnosis->value.verdict == v1::DEPLOY_VERDICT_UNKNOWN) {
    return;  // A cluster that cannot be read has not been seen to recover.
  }
  EventLog().AppendState(environment.target, Instant::Now(), state);
  logged.Set(state);
}

}  // namespace erun::status
