#ifndef SERVER_SERVICE_CALL_H_
#define SERVER_SERVICE_CALL_H_

#include "absl/status/status.h"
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
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_CALL_H_
