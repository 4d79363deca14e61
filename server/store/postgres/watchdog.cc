#include "server/store/postgres/watchdog.h"

#include <algorithm>
#include <utility>

#include "absl/time/time.h"
#include "server/base/errors.h"

namespace erun::status::postgres {

Watchdog::Watchdog() : thread_([this] { Patrol(); }) {}

Watchdog::~Watchdog() {
  {
    const absl::MutexLock lock(mutex_);
    stopped_ = true;
  }
  thread_.join();
}

Watchdog::Alarm Watchdog::Set(Clock::duration limit,
                              std::function<void()> ring) {
  const absl::MutexLock lock(mutex_);
  const auto entry =
      entries_.insert(entries_.end(), {Clock::now() + limit, std::move(ring)});
  return {nullptr, [this, entry](void*) {
            const absl::MutexLock lock(mutex_);
            entries_.erase(entry);
          }};
}

absl::StatusOr<std::unique_ptr<Connection>> Watchdog::Connect(
    const std::string& url) {
  using Result = absl::StatusOr<std::unique_ptr<Connection>>;
  struct Attempt {
    void End(Result outcome) {
      const absl::MutexLock lock(mutex);
      if (!std::exchange(ended, true)) result = std::move(outcome);
    }

    absl::Mutex mutex;
    bool ended ABSL_GUARDED_BY(mutex) = false;
    Result result ABSL_GUARDED_BY(mutex);
  };
  const auto attempt = std::make_shared<Attempt>();
  // Nothing can interrupt libpq as it connects, so it has a thread that can be
  // left behind. The URL's own time-out ends it.
  std::thread([attempt, url] { attempt->End(Connection::Open(url)); }).detach();
  const Alarm alarm = Set(std::chrono::hours(1), [attempt] {
    attempt->End(Error(ErrorCode::kUnavailable, "connecting was given up"));
  });
  const absl::MutexLock lock(attempt->mutex, absl::Condition(&attempt->ended));
  return std::move(attempt->result);
}

void Watchdog::Hurry(Clock::duration limit) {
  const absl::MutexLock lock(mutex_);
  latest_ = std::min(latest_, Clock::now() + limit);
}

void Watchdog::Patrol() {
  const absl::MutexLock lock(mutex_);
  while (!mutex_.AwaitWithTimeout(absl::Condition(&stopped_),
                                  absl::Milliseconds(100))) {
    const Clock::time_point now = Clock::now();
    for (auto& [deadline, ring] : entries_) {
      if (ring && now >= std::min(deadline, latest_)) {
        std::exchange(ring, nullptr)();
      }
    }
  }
}

}  // namespace erun::status::postgres
