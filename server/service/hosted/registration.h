// What may be registered.
#ifndef SERVER_SERVICE_HOSTED_REGISTRATION_H_
#define SERVER_SERVICE_HOSTED_REGISTRATION_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status {

// Whether `key` could be a registered environment's name or UUID.
bool IsEnvironmentKey(std::string_view key);

// Returns the request with its strings trimmed, or else INVALID_BODY.
absl::StatusOr<v1::CreateEnvironmentRequest> CleanRegistration(
    v1::CreateEnvironmentRequest request);

}  // namespace erun::status

#endif  // SERVER_SERVICE_HOSTED_REGISTRATION_H_
