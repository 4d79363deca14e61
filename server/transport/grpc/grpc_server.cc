#include "server/transport/grpc/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/server_callback_handlers.h>

#include <chrono>
#include <mutex>
#include <string>
#include <utility>

#include "erun/status/v1/service.json.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "server/base/errors.h"
#include "server/base/pool.h"
#include "server/base/utf8.h"

namespace erun::status {
namespace {

using Bytes = grpc::ByteBuffer;
using Codec = grpc::SerializationTraits<google::protobuf::Message>;
using Context = grpc::CallbackServerContext;

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const ErrorKind& kind = KindOf(status);
  // The message travels twice in trailers, of which clients take 8 KiB.
  google::rpc::Status details;
  details.set_code(static_cast<int>(kind.grpc_code));
  details.set_message(ValidUtf8(status.message().substr(0, 1024)));
  google::rpc::ErrorInfo info;
  info.set_reason(kind.name);
  info.set_domain("erun-status");
  std::ignore = details.add_details()->PackFrom(info);
  return {static_cast<grpc::StatusCode>(kind.grpc_code), details.message(),
          details.SerializeAsString()};
}

// Authenticates a call and decodes its request into `rpc`.
void Receive(Authenticator& authenticator, const Context& context,
             const Bytes* request, Rpc& rpc, Done done) {
  const auto header = context.client_metadata().find("authorization");
  const std::string_view authorization =
      header == context.client_metadata().end()
          ? std::string_view()
          : std::string_view(header->second.data(), header->second.size());
  rpc.call().deadline = absl::FromChrono(context.deadline());
  authenticator.Authenticate(
      authorization, [request, &rpc, done = std::move(done)](
                         absl::StatusOr<Caller> caller) mutable {
        if (!caller.ok()) return done(caller.status());
        rpc.call().caller = *std::move(caller);
        Bytes bytes = request != nullptr ? *request : Bytes();
        if (!Codec::Deserialize(&bytes, rpc.request()).ok()) {
          return done(Error(
              ErrorCode::kInvalidArgument,
              "the request is not a valid message; strings must be UTF-8"));
        }
        done(absl::OkStatus());
      });
}

class UnaryCall : public grpc::ServerUnaryReactor {
 public:
  UnaryCall(const Application& application, const json::Method& method,
            const Context& context, const Bytes* request, Bytes* response)
      : application_(application),
        rpc_(Surface::kGrpc, method),
        response_(response) {
    Receive(application.authenticator, context, request, rpc_,
            [this](const absl::Status& received) {
              if (!received.ok()) return Reply(received);
              rpc_.Invoke(
                  application_.service,
                  [this](const absl::Status& status) { Reply(status); });
            });
  }

  void OnDone() override { delete this; }

 private:
  void Reply(const absl::Status& status) {
    rpc_.Record(application_.telemetry, status);
    if (!status.ok()) return Finish(ToGrpc(status));
    grpc::Slice wire(rpc_.response().ByteSizeLong());
    std::ignore = rpc_.response().SerializeWithCachedSizesToArray(
        const_cast<uint8_t*>(wire.begin()));
    *response_ = Bytes(&wire, 1);
    Finish(grpc::Status::OK);
  }

  const Application& application_;
  Rpc rpc_;
  Bytes* const response_;
};

// Pumps a Stream into a call. It owns itself until gRPC is done with it.
class WatchCall : public grpc::ServerWriteReactor<Bytes>,
                  public std::enable_shared_from_this<WatchCall> {
 public:
  explicit WatchCall(Pool& pumps) : pumps_(pumps) {}

  void Start(const Application& application, const json::Method& method,
             const Context& context, const Bytes* request) {
    self_ = shared_from_this();
    auto rpc = std::make_shared<Rpc>(Surface::kGrpc, method);
    Receive(application.authenticator, context, request, *rpc,
            [self = self_, rpc, &application](const absl::Status& received) {
              absl::StatusOr<std::unique_ptr<Stream>> stream =
                  received.ok() ? rpc->Watch(application.service, self->Waker())
                                : received;
              rpc->Record(application.telemetry, stream.status());
              if (!stream.ok()) return self->Finish(ToGrpc(stream.status()));
              {
                const std::lock_guard lock(self->mutex_);
                self->stream_ = *std::move(stream);
              }
              self->Pump();
            });
  }

  void OnWriteDone(bool ok) override {
    Update([&] {
      writing_ = false;
      cancelled_ |= !ok;
    });
  }
  void OnCancel() override {
    Update([&] { cancelled_ = true; });
  }
  void OnDone() override { std::exchange(self_, nullptr); }

 private:
  std::function<void()> Waker() {
    return [weak = weak_from_this(), &pumps = pumps_] {
      pumps.Post([weak](const absl::Status& admitted) {
        if (!admitted.ok()) return;  // Only once every call has ended.
        if (const auto self = weak.lock()) self->Pump();
      });
    };
  }

  template <typename Change>
  void Update(Change change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    Pump();
  }

  // Takes the next step, if there is one to take. gRPC may react inline, so it
  // is called without the lock.
  void Pump() {
    std::unique_lock lock(mutex_);
    if (writing_ || stream_ == nullptr) return;
    const absl::StatusOr<std::shared_ptr<const Frame>> frame =
        cancelled_ ? absl::CancelledError() : stream_->Next();
    if (!frame.ok()) {
      stream_ = nullptr;
      lock.unlock();
      return Finish(ToGrpc(frame.status()));
    }
    if (*frame == nullptr) return;
    const grpc::Slice wire((*frame)->wire());
    message_ = Bytes(&wire, 1);
    writing_ = true;
    lock.unlock();
    StartWrite(&message_);
  }

  Pool& pumps_;
  std::shared_ptr<WatchCall> self_;
  std::mutex mutex_;
  std::unique_ptr<Stream> stream_;  // Null before it opens and once it ends.
  Bytes message_;
  bool writing_ = false;
  bool cancelled_ = false;
};

// Registers each row of the route table as generated code would, but on raw
// bytes. So no RPC can miss authentication, and a frame is encoded only once.
class Routes : public grpc::Service {
 public:
  explicit Routes(const Application& application) : application_(application) {
    using grpc::internal::RpcMethod;
    for (const json::Method* method : v1::StatusServiceApi::Methods()) {
      AddMethod(new grpc::internal::RpcServiceMethod(
          method->grpc_path,
          method->streams ? RpcMethod::SERVER_STREAMING : RpcMethod::NORMAL_RPC,
          nullptr));
      MarkMethodRawCallback(
          method->index, method->streams ? Streaming(*method) : Unary(*method));
    }
  }

 private:
  grpc::internal::MethodHandler* Unary(const json::Method& method) {
    return new grpc::internal::CallbackUnaryHandler<Bytes, Bytes>(
        [this, &method](Context* context, const Bytes* request,
                        Bytes* response) {
          return new UnaryCall(application_, method, *context, request,
                               response);
        });
  }

  grpc::internal::MethodHandler* Streaming(const json::Method& method) {
    return new grpc::internal::CallbackServerStreamingHandler<Bytes, Bytes>(
        [this, &method](Context* context, const Bytes* request) {
          const auto call = std::make_shared<WatchCall>(pumps_);
          call->Start(application_, method, *context, request);
          return call.get();
        });
  }

  const Application application_;
  // A stream has one wake pending at most, so the queue needs no other bound.
  Pool pumps_{1, SIZE_MAX};
};

class RunningServer : public GrpcServer {
 public:
  explicit RunningServer(const Application& application)
      : routes_(application) {}

  ~RunningServer() override {
    if (server_ == nullptr) return;
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::seconds(2));
  }

  absl::Status Listen(const Listener& listener) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(kMaxBodyBytes);
    const std::pair<const char*, int> arguments[] = {
        // Or a second server would share the port in silence.
        {GRPC_ARG_ALLOW_REUSEPORT, 0},
        {GRPC_ARG_MAX_METADATA_SIZE, kMaxHeaderBytes},
        {GRPC_ARG_ABSOLUTE_MAX_METADATA_SIZE, kMaxHeaderBytes},
        {GRPC_ARG_MAX_ALLOWED_INCOMING_CONNECTIONS, listener.max_connections},
        {GRPC_ARG_MAX_CONCURRENT_STREAMS, 1024},
        {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10'000},
        {GRPC_ARG_KEEPALIVE_TIME_MS, 60'000},
        {GRPC_ARG_MAX_CONNECTION_IDLE_MS, 300'000},
        {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10'000},
    };
    for (const auto& [name, value] : arguments) {
      builder.AddChannelArgument(name, value);
    }

    auto credentials = grpc::InsecureServerCredentials();
    if (listener.tls) {
      grpc::SslServerCredentialsOptions options;
      options.pem_key_cert_pairs.push_back(
          {listener.tls->key, listener.tls->certificates});
      credentials = grpc::SslServerCredentials(options);
    }
    int port = 0;
    builder.AddListeningPort(listener.address.ToString(), credentials, &port);
    builder.RegisterService(&routes_);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return WhyNotListening("gRPC", listener.address);
    server_->GetHealthCheckService()->SetServingStatus(
        "erun.status.v1.StatusService", true);
    address_ = {listener.address.ip, static_cast<uint16_t>(port)};
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

 private:
  Routes routes_;
  std::unique_ptr<grpc::Server> server_;
  Address address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const Listener& listener, const Application& application) {
  auto server = std::make_unique<RunningServer>(application);
  if (absl::Status status = server->Listen(listener); !status.ok()) {
    return status;
  }
  return server;
}

}  // namespace erun::status
