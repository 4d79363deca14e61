// What every SessionStore must do. A store's own test runs it with
//   INSTANTIATE_TEST_SUITE_P(Name, SessionStoreSuite, testing::Values(NewRig));
#ifndef SERVER_STORE_SESSION_STORE_SUITE_H_
#define SERVER_STORE_SESSION_STORE_SUITE_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <utility>

#include "server/store/session_store.h"

namespace erun::status {

// A store under test, with whatever it stands on.
class StoreRig {
 public:
  virtual ~StoreRig() = default;

  virtual SessionStore& store() = 0;

  // Readies an environment that has no sessions, and returns its name, which
  // may differ from the one suggested.
  virtual Target NewEnvironment(const Target& suggested) = 0;

  // How many sessions an environment may have: at least 20.
  virtual size_t limit() const = 0;

  // Adds `count` busy sessions named "filler-N". A rig with a large limit
  // overrides this with something quicker than reporting each.
  virtual void Fill(const Target& target, size_t count);
};

class SessionStoreSuite : public testing::TestWithParam<
                              std::function<std::unique_ptr<StoreRig>()>> {};

// Calls `start` with a callback, and waits for what that is given.
template <typename T, typename Start>
absl::StatusOr<T> AwaitResult(Start start) {
  std::promise<absl::StatusOr<T>> promise;
  std::future<absl::StatusOr<T>> result = promise.get_future();
  start([promise = std::move(promise)](absl::StatusOr<T> value) mutable {
    promise.set_value(std::move(value));
  });
  return result.get();
}

}  // namespace erun::status

#endif  // SERVER_STORE_SESSION_STORE_SUITE_H_
