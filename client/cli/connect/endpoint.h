#ifndef CLIENT_CLI_CONNECT_ENDPOINT_H_
#define CLIENT_CLI_CONNECT_ENDPOINT_H_

#include <string>

#include "absl/status/statusor.h"
#include "client/cli/command.h"

namespace erun::status::cli {

// A server, with the files and variables that its flags name read.
struct Endpoint {
  std::string address;
  bool loopback = false;
  bool tls = false;
  std::string authorities;  // PEM. Empty leaves the choice to gRPC.
  std::string token;        // Empty if there is none.
};

// Refuses a token that would leave this machine in clear, unless that was asked
// for. No error holds the token.
absl::StatusOr<Endpoint> ResolveEndpoint(const Remote& remote);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_ENDPOINT_H_
