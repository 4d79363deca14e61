#ifndef CLIENT_CLI_CONNECT_ENDPOINT_H_
#define CLIENT_CLI_CONNECT_ENDPOINT_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/command.h"
#include "server/remote/endpoint.h"

namespace erun::status::cli {

// A server, with the files and variables that its flags name read.
struct Access {
  Endpoint endpoint;
  std::string token;  // Empty if there is none.
};

// Refuses a token that would leave this machine in clear, unless that was asked
// for. No error holds the token.
absl::StatusOr<Access> ResolveEndpoint(const Remote& remote);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_ENDPOINT_H_
