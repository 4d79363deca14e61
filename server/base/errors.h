// The one table of error codes, which every surface shares.
#ifndef SERVER_BASE_ERRORS_H_
#define SERVER_BASE_ERRORS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/status.h"

namespace erun::status {

enum class ErrorCode : uint8_t {
  kInvalidArgument,
  kInvalidBody,
  kUnauthenticated,
  kForbidden,
  kNotFound,
  kTargetMismatch,  // Only MCP tells it from kNotFound.
  kMethodNotAllowed,
  kConflict,
  kLimitExceeded,
  kTooLarge,
  kInvalidConfig,
  kUnsupported,
  kDeadlineExceeded,  // The caller's own deadline.
  kInternal,
  kUnavailable,  // kInternal, where a retry may help.
};

// How the surfaces spell one code.
struct ErrorKind {
  ErrorCode code;
  std::string_view name;
  int http_status;
  absl::StatusCode grpc_code;
};

// Makes an error. `message` names the cause, and must hold no secret.
absl::Status Error(ErrorCode code, std::string_view message);

// Returns the kind of a failed status. One that Error() did not make has the
// first kind with its gRPC code, or else kInternal.
const ErrorKind& KindOf(const absl::Status& status);

// Returns the status that a server sent as this name and gRPC code.
absl::Status ErrorNamed(std::string_view name, absl::StatusCode grpc_code,
                        std::string_view message);

}  // namespace erun::status

#endif  // SERVER_BASE_ERRORS_H_
