#ifndef SERVER_CENSUS_CENSUS_H_
#define SERVER_CENSUS_CENSUS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/pool.h"
#include "server/service/backend.h"

namespace erun::status {

// Counts every tenant's sessions and environments when the metrics are asked
// for. Anybody may ask, so scrapes share a count, and counting takes at most a
// fifth of the time. Thread-safe.
class Census {
 public:
  Census(Backend& backend, bool by_environment)
      : backend_(backend), by_environment_(by_environment) {}
  // Waits for a count, so stop the backend first.
  ~Census();

  // Gives the gauges as text, within about two seconds even if the backend
  // hangs.
  void Read(std::function<void(std::string)> done);

  // Completes the reads in flight. Blocks.
  void Stop();

 private:
  void Run();
  absl::StatusOr<std::string> Count();
  std::string AwaitCount(uint64_t number, absl::Time deadline);

  Backend& backend_;
  const bool by_environment_;
  // Kept, so that a count reads only what has changed. Only the thread uses
  // them.
  std::map<Visibility, std::unique_ptr<ViewSource>> sources_;
  absl::Mutex mutex_;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  // Reads are numbered. A count answers those that came before it began.
  uint64_t asked_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t answered_ ABSL_GUARDED_BY(mutex_) = 0;
  // Of the last count. Empty if it failed.
  std::string gauges_ ABSL_GUARDED_BY(mutex_);
  absl::Time counted_at_ ABSL_GUARDED_BY(mutex_);
  Pool readers_{1};
  std::thread thread_;  // The first read starts it.
};

}  // namespace erun::status

#endif  // SERVER_CENSUS_CENSUS_H_
