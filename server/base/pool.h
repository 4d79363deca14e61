#ifndef SERVER_BASE_POOL_H_
#define SERVER_BASE_POOL_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/callback.h"

namespace erun::status {

// Runs work that may block, so that network threads never do. Threads start as
// they are needed. Thread-safe.
//
// Tasks that may all hang on one thing, such as a cluster, share a lane. A lane
// has only so many threads, and a free thread goes to the lane that has fewest,
// so one that hangs holds up no other.
class Pool {
 public:
  // Where a task waits.
  struct Place {
    std::string lane;
    // Tasks of a lane that name the same subject run one at a time.
    std::string subject;
  };

  struct Limits {
    size_t threads;
    size_t threads_per_lane;
    // Beyond this, only a lane with nothing waiting takes another task.
    size_t queued = 4096;
  };

  explicit Pool(Limits limits) : limits_(limits) {}
  explicit Pool(size_t max_threads, size_t max_queued = 4096)
      : Pool(Limits{max_threads, max_threads, max_queued}) {}
  ~Pool() { Stop(); }

  // Runs `task` on a pool thread, with OK. If the pool is full or stopped, it
  // runs at once instead, with the error that it should pass on.
  void Post(Place place, Done task);
  void Post(Done task) { Post({}, std::move(task)); }

  // Refuses the tasks that have not begun, and waits for those that have.
  void Stop();

 private:
  struct Task {
    uint64_t number;
    std::string subject;
    Done run;
  };
  struct Lane {
    std::deque<Task> waiting;
    std::multiset<std::string> running;  // By subject.
  };
  using Lanes = std::map<std::string, Lane>;
  struct Choice {
    Lanes::iterator lane;
    std::deque<Task>::iterator task;
  };

  void Work();
  // Finds the task whose turn it is, if any may begin.
  std::optional<Choice> Choose() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Has a thread come for such a task.
  void CallThread() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Limits limits_;
  absl::Mutex mutex_;
  absl::CondVar wake_;
  Lanes lanes_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::thread> threads_ ABSL_GUARDED_BY(mutex_);
  uint64_t posted_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t queued_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t running_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace erun::status

#endif  // SERVER_BASE_POOL_H_
