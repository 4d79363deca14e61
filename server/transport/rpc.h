// What every transport does with a call, whatever its wire format.
#ifndef SERVER_TRANSPORT_RPC_H_
#define SERVER_TRANSPORT_RPC_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "google/protobuf/arena.h"
#include "proto/runtime/method.h"
#include "server/auth/authenticator.h"
#include "server/service/service.h"
#include "server/transport/limits.h"
#include "server/transport/telemetry.h"

namespace erun::status {

// What the transports serve. Each part outlives them.
struct Application {
  Service& service;
  Authenticator& authenticator;
  Telemetry& telemetry;
};

// One call's context and messages, in one allocation.
class Rpc {
 public:
  Rpc(Surface surface, const json::Method& method)
      : surface_(surface), method_(method) {}

  const json::Method& method() const { return method_; }
  Call& call() { return call_; }
  google::protobuf::Message* request() { return request_; }
  const google::protobuf::Message& response() const { return *response_; }

  // Runs a unary call. This must live until `done` runs.
  void Invoke(Service& service, Done done) {
    service.Invoke(method_, call_, *request_, response_, std::move(done));
  }

  // Opens the one streaming call.
  absl::StatusOr<std::unique_ptr<Stream>> Watch(Service& service,
                                                std::function<void()> wake) {
    return service.Watch(
        call_, google::protobuf::DownCastMessage<v1::WatchRequest>(*request_),
        std::move(wake));
  }

  void Record(Telemetry& telemetry, const absl::Status& outcome) const {
    telemetry.RecordCall(surface_, method_, outcome, absl::Now() - started_);
  }

 private:
  const Surface surface_;
  const json::Method& method_;
  const absl::Time started_ = absl::Now();
  Call call_;
  alignas(std::max_align_t) char block_[4096];  // Holds a usual call whole.
  google::protobuf::Arena arena_{block_, sizeof block_};
  google::protobuf::Message* request_ = method_.request().New(&arena_);
  google::protobuf::Message* response_ = method_.response().New(&arena_);
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_RPC_H_
