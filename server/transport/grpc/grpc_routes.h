#ifndef SERVER_TRANSPORT_GRPC_GRPC_ROUTES_H_
#define SERVER_TRANSPORT_GRPC_GRPC_ROUTES_H_

#include <grpcpp/server_builder.h>

#include <memory>

#include "server/transport/connections.h"
#include "server/transport/rpc.h"

namespace erun::status {

// Serves each row of the route table on raw bytes, so that no RPC can miss
// authentication, and a watch's frame is encoded only once.
class GrpcRoutes {
 public:
  // The result must outlive the server that `builder` makes.
  static std::unique_ptr<GrpcRoutes> Register(grpc::ServerBuilder& builder,
                                              const Application& application,
                                              Connections& connections);
  virtual ~GrpcRoutes() = default;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_GRPC_GRPC_ROUTES_H_
