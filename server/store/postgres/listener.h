#ifndef SERVER_STORE_POSTGRES_LISTENER_H_
#define SERVER_STORE_POSTGRES_LISTENER_H_

#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/status.h"
#include "absl/synchronization/notification.h"
#include "server/store/postgres/watchdog.h"

namespace erun::status::postgres {

// Hears of every replica's writes, on a connection and a thread of its own. It
// connects again for as long as it lives. What it hears only makes readers
// quick: they also read now and then, unprompted.
class Listener {
 public:
  // Is given a tenant that has changed, or "" if any may have.
  using Changed = std::function<void(std::string_view)>;

  Listener(std::string url, Changed changed);
  ~Listener();

 private:
  void Work();
  // Returns why the connection failed.
  absl::Status ListenOnce();

  const std::string url_;
  const Changed changed_;
  bool warned_ = false;
  Watchdog watchdog_;
  absl::Notification stop_;
  std::thread thread_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_LISTENER_H_
