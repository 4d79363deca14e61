#ifndef SERVER_SERVICE_CALL_H_
#define SERVER_SERVICE_CALL_H_

#include <functional>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/auth/caller.h"

namespace erun::status {

// What a transport knows of one call. It keeps this, the request and the
// response alive until the call completes; the response is on an arena.
struct Call {
  Caller caller;
  // After this nobody wants the answer, so work that is still queued is
  // skipped.
  absl::Time deadline = absl::InfiniteFuture();
  // Why the request's body could not be decoded. It is the answer only once the
  // target is found, so that a foreign environment is always NOT_FOUND.
  absl::Status body_error;
  // Only the server's own environment may be named, as on MCP; any other is
  // TARGET_MISMATCH. An unbound server's own is its default target.
  bool own_target_only = false;
  // Call this, from any thread, before holding the call until something
  // happens. It fails if the server holds too many. The token is stopped when
  // the client has gone, and the call should then complete at once.
  std::function<absl::StatusOr<std::stop_token>()> hold = [] {
    return std::stop_token();
  };
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_CALL_H_
