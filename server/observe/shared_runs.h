// Live readings are slow, so callers share them: a run in flight, and its
// result for a while.
#ifndef SERVER_OBSERVE_SHARED_RUNS_H_
#define SERVER_OBSERVE_SHARED_RUNS_H_

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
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
// threads do nothing else, and each cluster has a lane of its own, so a hung
// one holds up no other work.
struct Workers {
  // Kills the children, and completes every reading. Blocks.
  void Stop() {
    stop.request_stop();
    awaited.Stop();
    background.Stop();
  }

  absl::Duration timeout;
  absl::Duration max_age;
  Pool awaited{{.threads = 512, .threads_per_lane = 64}};
  Pool background{{.threads = 64, .threads_per_lane = 8}};
  std::stop_source stop;
};

// Thread-safe, and never blocks. Stop the workers before destroying it.
template <typename Query, typename T>
class SharedRuns {
 public:
  using Result = std::shared_ptr<const Reading<T>>;

  struct Kind {
    std::function<T(const Query&, Runner)> read;
    // Names what a run may hang on, as a Pool's lane.
    std::function<std::string(const Query&)> lane;
    // If given, is called after each run.
    std::function<void(const Query&)> on_reading;
  };

  SharedRuns(Workers& workers, Kind kind)
      : workers_(workers), kind_(std::move(kind)) {}

  // Returns the last result if it is younger than `max_age`, else null.
  Result Recent(const Query& query, absl::Duration max_age) const {
    const absl::MutexLock lock(mutex_);
    const auto found = entries_.find(query);
    return found != entries_.end() && found->second.Younger(max_age)
               ? found->second.last
               : nullptr;
  }

  // Gives a result that is still fresh, else that of the run in flight, else
  // that of a new run.
  void Get(const Query& query, Callback<Result> done) {
    absl::ReleasableMutexLock lock(mutex_);
    Entry& entry = entries_[query];
    if (entry.Younger(workers_.max_age)) {
      Result last = entry.last;
      lock.Release();
      return done(std::move(last));
    }
    entry.waiting.push_back(std::move(done));
    if (std::exchange(entry.running, true)) return;
    lock.Release();
    workers_.awaited.Post(
        {kind_.lane(query)},
        [this, query, start = Clock::now()](const absl::Status& admitted) {
          Finish(query, admitted.ok() ? Run(query, start) : admitted);
        });
  }

  // Has a run made in the background, unless there was one in the last period.
  // It is dropped if its turn comes a whole period after the last such call.
  void Refresh(const Query& query) {
    {
      const absl::MutexLock lock(mutex_);
      Entry& entry = entries_[query];
      entry.wanted = Clock::now();
      if (!entry.Due() || std::exchange(entry.queued, true)) return;
    }
    workers_.background.Post({kind_.lane(query)},
                             [this, query](const absl::Status& admitted) {
                               if (!Claim(query, admitted.ok())) return;
                               Finish(query, Run(query, Clock::now()));
                             });
  }

  // Forgets the results of the other queries, now or when their run ends.
  void KeepOnly(absl::FunctionRef<bool(const Query&)> is_wanted) {
    const absl::MutexLock lock(mutex_);
    for (auto each = entries_.begin(); each != entries_.end();) {
      each->second.gone = !is_wanted(each->first);
      EraseIfGone(each++);
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static absl::Duration Since(Clock::time_point time) {
    return absl::FromChrono(Clock::now() - time);
  }

  struct Entry {
    bool Younger(absl::Duration limit) const {
      // The steady clock stands still while the machine sleeps, and the wall
      // clock may be set back, so the result is as old as either says.
      return last != nullptr && Since(finished) < limit &&
             absl::Now() - last->at < limit;
    }
    bool Due() const { return !running && !Younger(kRefreshPeriod); }

    Result last;
    Clock::time_point finished;
    bool running = false;
    bool queued = false;  // In the background, where no caller waits for it.
    bool gone = false;    // From the config.
    Clock::time_point wanted;
    std::vector<Callback<Result>> waiting;
  };
  using Entries = std::map<Query, Entry>;

  void EraseIfGone(Entries::iterator found)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const Entry& entry = found->second;
    if (entry.gone && !entry.running && !entry.queued) entries_.erase(found);
  }

  // Returns whether a queued run is to be made now.
  bool Claim(const Query& query, bool admitted) {
    const absl::MutexLock lock(mutex_);
    const auto found = entries_.find(query);
    Entry& entry = found->second;
    entry.queued = false;
    const bool run = admitted && !entry.gone && entry.Due() &&
                     Since(entry.wanted) < kRefreshPeriod;
    if (run) entry.running = true;
    EraseIfGone(found);
    return run;
  }

  absl::StatusOr<Result> Run(const Query& query, Clock::time_point start) {
    const ChildLimits limits = {start, workers_.timeout,
                                workers_.stop.get_token()};
    T value = kind_.read(query, [&limits](const Command& command) {
      return RunChild(command, limits);
    });
    if (limits.stop.stop_requested()) {
      return Error(ErrorCode::kUnavailable, "the server is stopping");
    }
    return std::make_shared<const Reading<T>>(std::move(value), absl::Now());
  }

  void Finish(const Query& query, const absl::StatusOr<Result>& result) {
    std::vector<Callback<Result>> waiting;
    {
      const absl::MutexLock lock(mutex_);
      const auto found = entries_.find(query);
      Entry& entry = found->second;
      entry.running = false;
      if (result.ok()) {
        entry.last = *result;
        entry.finished = Clock::now();
      }
      waiting.swap(entry.waiting);
      EraseIfGone(found);
    }
    for (Callback<Result>& done : waiting) done(result);
    if (result.ok() && kind_.on_reading) kind_.on_reading(query);
  }

  Workers& workers_;
  const Kind kind_;
  mutable absl::Mutex mutex_;
  Entries entries_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace erun::status

#endif  // SERVER_OBSERVE_SHARED_RUNS_H_
