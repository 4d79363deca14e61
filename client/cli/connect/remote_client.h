#ifndef CLIENT_CLI_CONNECT_REMOTE_CLIENT_H_
#define CLIENT_CLI_CONNECT_REMOTE_CLIENT_H_

#include <memory>

#include "absl/status/statusor.h"
#include "client/cli/command.h"
#include "client/cli/connect/client.h"

namespace erun::status::cli {

// Returns a gRPC client, which connects on its first call. A server that gives
// no answer is UNAVAILABLE.
absl::StatusOr<std::unique_ptr<Client>> NewRemoteClient(const Remote& remote);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_REMOTE_CLIENT_H_
