// Live readings are slow, so callers share them: a run in flight, and its
// result for a while.
#ifndef SERVER_OBSERVE_SHARED_RUNS_H_
#define SERVER_OBSERVE_SHARED_RUNS_H_

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/base/callback.h"
#include "server/base/errors.h"
#include "server/base/pool.h"
#include "server/observe/child.h"
#include "server/resolve/verdict.h"

namespace erun::status {

// How often a reading is repeated for those who only look.
inline constexpr absl::Duration kRefreshPeriod = absl::Seconds(30);

// What all kinds of reading share. A thread runs one child at a time, and these
// threads do nothing else, so a hung cluster holds up no other work.
struct Workers {
  // Kills the children, and completes every reading. Blocks.
  void Stop() {
    stop.request_stop();
    awaited.Stop();
    background.Stop();
  }

  absl::Duration timeout;
  absl::Duration max_age;
  std::function<void()> on_reading;  // Called after each run.
  Pool awaited{128};
  Pool background{8};
  std::stop_source stop;
};

// Thread-safe, and never blocks. Stop the workers before destroying it.
template <typename Query, typename T>
class SharedRuns {
 public:
  using Result = std::shared_ptr<const Reading<T>>;

  SharedRuns(Workers& workers, std::function<T(const Query&, Runner)> read)
      : workers_(workers), read_(std::move(read)) {}

  // Returns the last result if it is younger than `max_age`, else null.
  Result Recent(const Query& query, absl::Duration max_age) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(query);
    return found != entries_.end() && found->second.Younger(max_age)
               ? found->second.last
               : nullptr;
  }

  // Gives a result that is still fresh, else that of the run in flight, else
  // that of a new run.
  void Get(const Query& query, Callback<Result> done) {
    std::unique_lock lock(mutex_);
    Entry& entry = EntryOf(query);
    if (entry.Younger(workers_.max_age)) {
      Result last = entry.last;
      lock.unlock();
      return done(std::move(last));
    }
    entry.waiting.push_back(std::move(done));
    if (std::exchange(entry.running, true)) return;
    lock.unlock();
    workers_.awaited.Post(
        [this, query, start = absl::Now()](const absl::Status& admitted) {
          Finish(query, admitted.ok() ? Run(query, start) : admitted);
        });
  }

  // Has a run made in the background, unless there was one in the last period.
  // It is dropped if its turn comes a whole period after the last such call.
  void Refresh(const Query& query) {
    std::unique_lock lock(mutex_);
    Entry& entry = EntryOf(query);
    entry.wanted = absl::Now();
    if (!entry.Due() || std::exchange(entry.queued, true)) return;
    lock.unlock();
    workers_.background.Post([this, query](const absl::Status& admitted) {
      if (Claim(query, admitted.ok())) Finish(query, Run(query, absl::Now()));
    });
  }

 private:
  struct Entry {
    bool Younger(absl::Duration limit) const {
      if (last == nullptr) return false;
      const absl::Duration age = absl::Now() - last->at;
      // The clock may have been set back.
      return age >= absl::ZeroDuration() && age < limit;
    }
    bool Due() const { return !running && !Younger(kRefreshPeriod); }

    Result last;
    bool running = false;
    bool queued = false;  // In the background, where no caller waits for it.
    absl::Time wanted;
    std::vector<Callback<Result>> waiting;
  };

  Entry& EntryOf(const Query& query) {
    const auto found = entries_.find(query);
    if (found != entries_.end()) return found->second;
    // A new query may mean that an old one has left the config.
    const absl::Duration kept = std::max(workers_.max_age, absl::Hours(1));
    std::erase_if(entries_, [kept](const auto& old) {
      const Entry& entry = old.second;
      return !entry.running && !entry.queued && !entry.Younger(kept);
    });
    return entries_[query];
  }

  // Returns whether a queued run is to be made now.
  bool Claim(const Query& query, bool admitted) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_.at(query);
    entry.queued = false;
    const bool run =
        admitted && entry.Due() && absl::Now() - entry.wanted < kRefreshPeriod;
    if (run) entry.running = true;
    return run;
  }

  absl::StatusOr<Result> Run(const Query& query, absl::Time start) {
    const ChildLimits limits = {start, workers_.timeout,
                                workers_.stop.get_token()};
    T value = read_(query, [&limits](const Command& command) {
      return RunChild(command, limits);
    });
    if (limits.stop.stop_requested()) {
      return Error(ErrorCode::kUnavailable, "the server is stopping");
    }
    return std::make_shared<const Reading<T>>(std::move(value), absl::Now());
  }

  void Finish(const Query& query, const absl::StatusOr<Result>& result) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_.at(query);
    entry.running = false;
    if (result.ok()) entry.last = *result;
    std::vector<Callback<Result>> waiting = std::exchange(entry.waiting, {});
    lock.unlock();
    for (Callback<Result>& done : waiting) done(result);
    if (result.ok() && workers_.on_reading) workers_.on_reading();
  }

  Workers& workers_;
  const std::function<T(const Query&, Runner)> read_;
  mutable std::mutex mutex_;
  std::map<Query, Entry> entries_;
};

}  // namespace erun::status

#endif  // SERVER_OBSERVE_SHARED_RUNS_H_
