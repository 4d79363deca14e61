#ifndef SERVER_STORE_POSTGRES_WATCHDOG_H_
#define SERVER_STORE_POSTGRES_WATCHDOG_H_

#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/synchronization/notification.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

// Severs a connection that has been busy for too long. libpq has no time-out
// for a reply, and a frozen server cannot apply its own. Thread-safe.
class Watchdog {
 public:
  static constexpr std::chrono::seconds kLimit{5};

  Watchdog() : thread_([this] { Patrol(); }) {}
  ~Watchdog() {
    stop_.Notify();
    thread_.join();
  }

  // Times `connection` for as long as the result lives.
  [[nodiscard]] auto Time(Connection& connection) {
    const std::lock_guard lock(mutex_);
    deadlines_[&connection] = std::chrono::steady_clock::now() + kLimit;
    return absl::Cleanup([this, &connection] {
      const std::lock_guard lock(mutex_);
      deadlines_.erase(&connection);
    });
  }

 private:
  void Patrol() {
    while (!stop_.WaitForNotificationWithTimeout(absl::Milliseconds(500))) {
      const std::lock_guard lock(mutex_);
      for (const auto& [connection, deadline] : deadlines_) {
        if (std::chrono::steady_clock::now() > deadline) connection->Sever();
      }
    }
  }

  std::mutex mutex_;
  std::map<Connection*, std::chrono::steady_clock::time_point> deadlines_;
  absl::Notification stop_;
  std::thread thread_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_WATCHDOG_H_
