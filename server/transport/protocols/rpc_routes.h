#ifndef SERVER_TRANSPORT_PROTOCOLS_RPC_ROUTES_H_
#define SERVER_TRANSPORT_PROTOCOLS_RPC_ROUTES_H_

#include <memory>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "server/transport/http/http_exchange.h"
#include "server/transport/rpc.h"

namespace erun::status {

// Serves each RPC at its gRPC path, as Connect, gRPC-Web or gRPC.
class RpcRoutes {
 public:
  explicit RpcRoutes(const Application& application);

  // Whether a request is for these routes, be it a good one or not.
  static bool Claims(const HttpExchange& exchange);

  // Whether it is gRPC for a service that is not ours. Such a client may await
  // an answer before it ends its request, as one of reflection does.
  static bool IsForAnotherService(const HttpExchange& exchange);

  void Handle(const std::shared_ptr<HttpExchange>& exchange,
              std::string_view path) const;

  // Answers with an error, in the request's own protocol.
  static void Refuse(HttpExchange& exchange, const absl::Status& error);

 private:
  const Application application_;
  absl::flat_hash_map<std::string_view, const json::Method*> methods_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_PROTOCOLS_RPC_ROUTES_H_
