// What every transport does with a call, whatever its wire format.
#ifndef SERVER_TRANSPORT_RPC_H_
#define SERVER_TRANSPORT_RPC_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "google/protobuf/arena.h"
#include "proto/runtime/method.h"
#include "server/auth/authenticator.h"
#include "server/service/service.h"
#include "server/transport/backlog.h"
#include "server/transport/limits.h"
#include "server/transport/telemetry.h"

namespace erun::status {

// What the transports serve. Each part outlives them.
struct Application {
  Service& service;
  Authenticator& authenticator;
  Telemetry& telemetry;
  Backlog& backlog;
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

  // The same for a client on the network: if the reply is large, `done` waits
  // until the backlog has room for it.
  void Invoke(const Application& application, Done done) {
    Invoke(application.service,
           [this, &backlog = application.backlog,
            done = std::move(done)](absl::Status status) mutable {
             const size_t bytes =
                 status.ok() && backlog.full() ? response_->ByteSizeLong() : 0;
             if (bytes <= kSmallReplyBytes) return done(std::move(status));
             backlog.WaitForRoom(bytes, std::move(done));
           });
  }

  // Opens the one streaming call.
  absl::StatusOr<std::unique_ptr<Stream>> Watch(Service& service,
                                                std::function<void()> wake) {
    if (const auto held = call_.hold(); !held.ok()) return held.status();
    return service.Watch(
        call_, google::protobuf::DownCastMessage<v1::WatchRequest>(*request_),
        std::move(wake));
  }

  void Record(Telemetry& telemetry, const absl::Status& outcome) const {
    telemetry.RecordCall(
        surface_, method_, outcome,
        absl::FromChrono(std::chrono::steady_clock::now() - started_));
  }

 private:
  static constexpr size_t kSmallReplyBytes = 64 << 10;

  const Surface surface_;
  const json::Method& method_;
  const std::chrono::steady_clock::time_point started_ =
      std::chrono::steady_clock::now();
  Call call_;
  alignas(std::max_align_t) char block_[4096];  // Holds a usual call whole.
  google::protobuf::Arena arena_{block_, sizeof block_};
  google::protobuf::Message* request_ = method_.request().New(&arena_);
  google::protobuf::Message* response_ = method_.response().New(&arena_);
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_RPC_H_
