#ifndef SERVER_BASE_AWAIT_H_
#define SERVER_BASE_AWAIT_H_

#include <future>
#include <utility>

#include "absl/status/statusor.h"
#include "server/base/callback.h"

namespace erun::status {

// Gives `start` a Callback<T>, and blocks until that is called.
template <typename T, typename Start>
absl::StatusOr<T> Await(Start start) {
  std::promise<absl::StatusOr<T>> promise;
  std::future<absl::StatusOr<T>> result = promise.get_future();
  start(Callback<T>(
      [promise = std::move(promise)](absl::StatusOr<T> value) mutable {
        promise.set_value(std::move(value));
      }));
  return result.get();
}

}  // namespace erun::status

#endif  // SERVER_BASE_AWAIT_H_
