// The ceiling for gRPC: a stock callback service that answers GetReadModel with
// the message on stdin.
#include <grpcpp/grpcpp.h>

#include <iostream>

#include "erun/status/v1/service.grpc.pb.h"

namespace {

namespace v1 = erun::status::v1;

struct Service : v1::StatusService::CallbackService {
  grpc::ServerUnaryReactor* GetReadModel(
      grpc::CallbackServerContext* context, const v1::GetReadModelRequest*,
      v1::EnvironmentReadModel* response) override {
    *response = model;
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(grpc::Status::OK);
    return reactor;
  }

  v1::EnvironmentReadModel model;
};

}  // namespace

int main() {
  Service service;
  if (!service.model.ParseFromIstream(&std::cin)) return 1;
  int port = 0;
  const auto server =
      grpc::ServerBuilder()
          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(),
                            &port)
          .RegisterService(&service)
          .BuildAndStart();
  std::cout << "listening grpc=127.0.0.1:" << port << '\n' << std::flush;
  server->Wait();
}
