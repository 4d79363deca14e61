#ifndef SERVER_AUTH_JWT_AUTHENTICATOR_H_
#define SERVER_AUTH_JWT_AUTHENTICATOR_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/auth/auth_options.h"
#include "server/auth/authenticator.h"

namespace erun::status {

// Makes the authenticator that `options` and erun's ERUN_MCP_* variables
// describe, or says which setting is wrong. With no issuer, it requires no
// token. It reads each key file, but contacts no provider until a token asks.
//
// A bad token is UNAUTHENTICATED, one that grants no scope is FORBIDDEN, and
// one whose provider cannot be reached is an internal error worth a retry.
absl::StatusOr<std::unique_ptr<Authenticator>> NewAuthenticator(
    const AuthOptions& options);

}  // namespace erun::status

#endif  // SERVER_AUTH_JWT_AUTHENTICATOR_H_
