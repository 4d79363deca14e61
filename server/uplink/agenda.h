#ifndef SERVER_UPLINK_AGENDA_H_
#define SERVER_UPLINK_AGENDA_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/target.h"

namespace erun::status {

// Runs recurring jobs on a few threads, the longest overdue first. A job never
// runs beside itself. Thread-safe.
class Agenda {
 public:
  using Job = Target;

  // How long a job rests after a turn.
  struct Rest {
    absl::Duration length;
    bool wakeable = true;
  };

  // Runs one turn, and may block. With no rest, the job is over.
  using Turn = std::function<std::optional<Rest>(const Job&)>;

  explicit Agenda(Turn turn) : turn_(std::move(turn)) {}
  // Waits for the turns that have begun.
  ~Agenda();

  // Gives a job a turn that begins after this call. Does not block.
  void Wake(const Job& job);

  // Runs the jobs with no rest until all are over, or for `limit`. No turn
  // begins after it returns.
  void Finish(absl::Duration limit);

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::optional<Clock::time_point> due;  // Unset during its turn.
    bool wakeable = true;
    bool woken = false;  // During its turn.
  };

  void Work();
  void Queue(const Job& job, Entry& entry, Clock::time_point due)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool IsEmpty() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return entries_.empty();
  }

  const Turn turn_;
  absl::Mutex mutex_;
  absl::CondVar queued_;
  std::map<Job, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<Clock::time_point, Job>> queue_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::thread> threads_ ABSL_GUARDED_BY(mutex_);
  bool finishing_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace erun::status

#endif  // SERVER_UPLINK_AGENDA_H_
