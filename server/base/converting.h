// Defines Converting(), which adapts the result of an asynchronous call to the
// callback that waits for it.
#ifndef SERVER_BASE_CONVERTING_H_
#define SERVER_BASE_CONVERTING_H_

#include <utility>

#include "server/base/callback.h"

namespace erun::status {

// Returns a callback that passes a successful result to `convert`, and
// completes `done` with what `convert` returns. An error goes straight to
// `done`.
template <typename Result, typename Convert>
auto Converting(Callback<Result> done, Convert convert) {
  return [done = std::move(done),
          convert = std::move(convert)](auto result) mutable {
    if (!result.ok()) return done(result.status());
    done(convert(*std::move(result)));
  };
}

}  // namespace erun::status

#endif  // SERVER_BASE_CONVERTING_H_
