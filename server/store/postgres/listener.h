#ifndef SERVER_STORE_POSTGRES_LISTENER_H_
#define SERVER_STORE_POSTGRES_LISTENER_H_

#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "absl/status/status.h"
#include "absl/synchronization/notification.h"
#include "server/base/target.h"
#include "server/store/postgres/watchdog.h"

namespace erun::status::postgres {

// Hears of every replica's writes, on a connection and a thread of its own. It
// connects again for as long as it lives.
class Listener {
 public:
  // These run on the listener's thread.
  struct Events {
    // An environment or its sessions changed.
    std::function<void(const Target&)> changed;
    // Changes are heard from now on, or no longer. Any may have been missed.
    std::function<void(bool)> listening;
  };

  Listener(std::string url, Events events);
  ~Listener();

 private:
  void Work();
  // Returns why the connection failed, or OK upon a stop.
  absl::Status ListenOnce();

  const std::string url_;
  const Events events_;
  bool warned_ = false;
  Watchdog watchdog_;
  absl::Notification stop_;
  std::thread thread_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_LISTENER_H_
