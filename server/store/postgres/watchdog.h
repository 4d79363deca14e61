#ifndef SERVER_STORE_POSTGRES_WATCHDOG_H_
#define SERVER_STORE_POSTGRES_WATCHDOG_H_

#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

// Bounds the waits for a database. libpq has no time-out for a reply, and a
// frozen server cannot apply its own. Thread-safe.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;
  // Destroying it calls the alarm off, and waits if it is ringing.
  using Alarm = std::shared_ptr<void>;

  static constexpr std::chrono::seconds kLimit{5};

  Watchdog();
  ~Watchdog();

  // Calls `ring` once, after `limit`. It must not block or use the watchdog.
  [[nodiscard]] Alarm Set(Clock::duration limit, std::function<void()> ring);

  // Severs `connection` after kLimit.
  [[nodiscard]] Alarm Time(Connection& connection) {
    return Set(kLimit, [&connection] { connection.Sever(); });
  }

  // Does as Connection::Open(), but gives up when the watchdog is hurried.
  absl::StatusOr<std::unique_ptr<Connection>> Connect(const std::string& url);

  // For a stop: every alarm, even a later one, rings `limit` from now at most.
  void Hurry(Clock::duration limit);

 private:
  struct Entry {
    Clock::time_point deadline;
    std::function<void()> ring;  // Null once it has rung.
  };

  void Patrol();

  absl::Mutex mutex_;
  std::list<Entry> entries_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point latest_ ABSL_GUARDED_BY(mutex_) = Clock::time_point::max();
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_WATCHDOG_H_
