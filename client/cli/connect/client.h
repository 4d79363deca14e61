#ifndef CLIENT_CLI_CONNECT_CLIENT_H_
#define CLIENT_CLI_CONNECT_CLIENT_H_

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/cli/command.h"
#include "erun/status/v1/service.pb.h"
#include "proto/runtime/method.h"
#include "server/service/edge/edge_backend.h"

namespace erun::status::cli {

// The service as a command sees it, in this process or behind --server. Each
// call blocks. A failure has the same code and message either way.
class Client {
 public:
  virtual ~Client() = default;

  // Runs a unary RPC. The messages are of the method's types. A server that has
  // not answered by `deadline` is DEADLINE_EXCEEDED.
  absl::Status Ask(const json::Method& method,
                   const google::protobuf::Message& request,
                   google::protobuf::Message* response,
                   absl::Time deadline = absl::InfiniteFuture());

  // Gives each message of a watch to `keep_going`, and returns OK once that
  // says no. Otherwise returns why the stream ended.
  virtual absl::Status Watch(
      const v1::WatchRequest& request,
      const std::function<bool(const v1::WatchResponse&)>& keep_going) = 0;

 private:
  virtual absl::Status Invoke(const json::Method& method,
                              const google::protobuf::Message& request,
                              google::protobuf::Message* response,
                              absl::Time deadline) = 0;
};

// Returns a client of --server if there is one, and else of the local files,
// which it reads as `local` says.
absl::StatusOr<std::unique_ptr<Client>> Connect(const Invocation& invocation,
                                                EdgeOptions local = {});

// Connects, and runs one unary RPC.
absl::Status Ask(const Invocation& invocation, const json::Method& method,
                 const google::protobuf::Message& request,
                 google::protobuf::Message* response, EdgeOptions local = {});

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_CLIENT_H_
