#include "server/transport/grpc/grpc_routes.h"

#include <grpcpp/generic/callback_generic_service.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_replace.h"
#include "absl/synchronization/mutex.h"
#include "erun/status/v1/service.grpc.pb.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/base/pool.h"
#include "server/transport/error_details.h"

namespace erun::status {
namespace {

using Api = v1::StatusServiceApi;
using Bytes = grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;

// About what gRPC keeps for an open call, besides its messages.
constexpr size_t kCallBytes = 16 << 10;

grpc::Status ToGrpc(const absl::Status& error) {
  const google::rpc::Status details = DetailsOf(error);
  return {static_cast<grpc::StatusCode>(details.code()), details.message(),
          details.SerializeAsString()};
}

// gRPC writes a peer as a URI, such as ipv6:%5B::1%5D:50000.
std::string PeerAddress(const Context& context) {
  const std::string uri = context.peer();
  return absl::StrReplaceAll(std::string_view(uri).substr(uri.find(':') + 1),
                             {{"%5B", "["}, {"%5D", "]"}});
}

// What a unary call and a watch have in common. It owns itself from Open()
// until Close(), after which gRPC's context is gone.
class GrpcCall : public std::enable_shared_from_this<GrpcCall> {
 public:
  GrpcCall(const Application& application, Connections& connections,
           Context& context)
      : application_(application),
        context_(context),
        active_(connections, connections.Find(PeerAddress(context))) {}
  virtual ~GrpcCall() = default;

 protected:
  const Application& application() const { return application_; }
  ActiveCall& active() { return active_; }

  void Open() {
    const absl::MutexLock lock(mutex_);
    self_ = shared_from_this();
  }

  void Close() {
    active_.End();
    std::shared_ptr<GrpcCall> self;  // Released after the lock.
    const absl::MutexLock lock(mutex_);
    self.swap(self_);
  }

  // Returns what cancels the call, if it is still open.
  std::function<void()> Canceller() {
    return [weak = weak_from_this()] {
      const std::shared_ptr<GrpcCall> call = weak.lock();
      if (call == nullptr) return;
      const absl::MutexLock lock(call->mutex_);
      if (call->self_ != nullptr) call->context_.TryCancel();
    };
  }

  // Authenticates the call, and decodes its request into `rpc`.
  void Receive(const Bytes& request, Rpc& rpc, Done done) {
    const auto header = context_.client_metadata().find("authorization");
    const std::string_view authorization =
        header == context_.client_metadata().end()
            ? std::string_view()
            : std::string_view(header->second.data(), header->second.size());
    rpc.call().deadline = absl::FromChrono(context_.deadline());
    rpc.call().hold = [this] { return active_.Hold(); };
    active_.Begin();
    application_.authenticator.Authenticate(
        authorization, [&request, &rpc, done = std::move(done)](
                           absl::StatusOr<Caller> caller) mutable {
          if (!caller.ok()) return done(caller.status());
          rpc.call().caller = *std::move(caller);
          grpc::Slice wire;
          if (!request.DumpToSingleSlice(&wire).ok() ||
              !rpc.request()->ParseFromArray(wire.begin(),
                                             static_cast<int>(wire.size()))) {
            return done(Error(
                ErrorCode::kInvalidArgument,
                "the request is not a valid message; strings must be UTF-8"));
          }
          done(absl::OkStatus());
        });
  }

  // Lends `wire` to gRPC. It counts in the backlog until gRPC lets it go.
  Bytes Lend(std::shared_ptr<const std::string> wire) {
    struct Loan {
      std::shared_ptr<const std::string> wire;
      Backlog::Entry entry;
    };
    const size_t size = wire->size();
    auto* loan =
        new Loan{std::move(wire),
                 {application_.backlog, size + kCallBytes, Canceller()}};
    const grpc::Slice slice(
        const_cast<char*>(loan->wire->data()), size,
        [](void* returned) { delete static_cast<Loan*>(returned); }, loan);
    return {&slice, 1};
  }

 private:
  const Application& application_;
  Context& context_;
  ActiveCall active_;
  absl::Mutex mutex_;
  std::shared_ptr<GrpcCall> self_ ABSL_GUARDED_BY(mutex_);
};

// A unary call, on either of the two reactors below.
template <typename Reactor>
class UnaryCall : public GrpcCall, public Reactor {
 public:
  using GrpcCall::GrpcCall;

  void OnCancel() override { active().Abandon(); }
  void OnDone() override { Close(); }

 protected:
  void Serve(const json::Method& method, const Bytes& request) {
    request_ = request;
    const auto rpc = std::make_shared<Rpc>(Surface::kGrpc, method);
    Receive(request_, *rpc, [this, rpc](const absl::Status& received) {
      request_.Clear();
      if (!received.ok()) return Reply(*rpc, received);
      rpc->Invoke(application(), [this, rpc](const absl::Status& status) {
        Reply(*rpc, status);
      });
    });
  }

 private:
  void Reply(const Rpc& rpc, const absl::Status& status) {
    active().End();
    rpc.Record(application().telemetry, status);
    if (!status.ok()) return this->Finish(ToGrpc(status));
    FinishWith(Lend(
        std::make_shared<std::string>(rpc.response().SerializeAsString())));
  }

  virtual void FinishWith(Bytes response) = 0;

  Bytes request_;
};

// A call that is registered by name, whose request gRPC has already read.
class NamedCall : public UnaryCall<grpc::ServerUnaryReactor> {
 public:
  using UnaryCall::UnaryCall;

  void Start(const json::Method& method, const Bytes* request,
             Bytes* response) {
    Open();
    response_ = response;
    Serve(method, request != nullptr ? *request : Bytes());
  }

 private:
  void FinishWith(Bytes response) override {
    response_->Swap(&response);
    Finish(grpc::Status::OK);
  }

  Bytes* response_ = nullptr;
};

// A call of the generic service, which reads its own request.
class GenericCall : public UnaryCall<grpc::ServerGenericBidiReactor> {
 public:
  using UnaryCall::UnaryCall;

  void Start(const json::Method& method) {
    Open();
    method_ = &method;
    // So that a client which never sends its request is dropped too.
    unreceived_.emplace(application().backlog, kCallBytes, Canceller());
    StartRead(&message_);
  }

  // If no request came, `message_` is invalid, and Receive() says so.
  void OnReadDone(bool /*ok*/) override {
    unreceived_.reset();
    Serve(*method_, std::exchange(message_, {}));
  }

 private:
  void FinishWith(Bytes response) override {
    message_.Swap(&response);
    StartWriteAndFinish(&message_, {}, grpc::Status::OK);
  }

  const json::Method* method_ = nullptr;
  std::optional<Backlog::Entry> unreceived_;
  Bytes message_;  // The request, and then the response.
};

// Writes a Stream's frames to a call, one at a time.
class WatchCall : public GrpcCall, public grpc::ServerWriteReactor<Bytes> {
 public:
  using GrpcCall::GrpcCall;

  // `request` may be null. Wakes run on `pool`.
  void Start(const Bytes* request, Pool& pool) {
    Open();
    if (request != nullptr) request_ = *request;
    const auto rpc = std::make_shared<Rpc>(Surface::kGrpc, Api::kWatch);
    Receive(request_, *rpc,
            [this, self = shared_from_this(), rpc,
             &pool](const absl::Status& received) {
              request_.Clear();
              absl::StatusOr<std::unique_ptr<Stream>> stream =
                  received.ok() ? rpc->Watch(application().service, Waker(pool))
                                : received;
              rpc->Record(application().telemetry, stream.status());
              if (!stream.ok()) return Finish(ToGrpc(stream.status()));
              {
                const absl::MutexLock lock(stream_mutex_);
                stream_ = *std::move(stream);
              }
              WriteNext();
            });
  }

  void OnWriteDone(bool ok) override {
    message_.Clear();
    {
      const absl::MutexLock lock(stream_mutex_);
      writing_ = false;
      cancelled_ |= !ok;
    }
    WriteNext();
  }
  void OnCancel() override {
    {
      const absl::MutexLock lock(stream_mutex_);
      cancelled_ = true;
    }
    WriteNext();
  }
  void OnDone() override { Close(); }

 private:
  std::function<void()> Waker(Pool& pool) {
    return [this, weak = weak_from_this(), &pool] {
      pool.Post([this, weak](const absl::Status& admitted) {
        if (!admitted.ok()) return;  // Only once every call has ended.
        if (const auto alive = weak.lock()) WriteNext();
      });
    };
  }

  // Writes a frame or ends the call, if either is due. gRPC may react inline,
  // so it is called without the lock.
  void WriteNext() ABSL_LOCKS_EXCLUDED(stream_mutex_) {
    absl::StatusOr<std::shared_ptr<const Frame>> frame;
    {
      const absl::MutexLock lock(stream_mutex_);
      if (writing_ || stream_ == nullptr) return;
      frame = cancelled_ ? absl::CancelledError() : stream_->Next();
      if (frame.ok() && *frame == nullptr) return;
      writing_ = true;
      if (!frame.ok()) stream_ = nullptr;
    }
    if (!frame.ok()) return Finish(ToGrpc(frame.status()));
    message_ = Lend({*frame, &(*frame)->wire()});
    StartWrite(&message_);
  }

  Bytes request_;
  Bytes message_;  // Whoever sets `writing_` owns it.
  absl::Mutex stream_mutex_;
  // Null before it opens and once it ends.
  std::unique_ptr<Stream> stream_ ABSL_GUARDED_BY(stream_mutex_);
  bool writing_ ABSL_GUARDED_BY(stream_mutex_) = false;
  bool cancelled_ ABSL_GUARDED_BY(stream_mutex_) = false;
};

// The RPCs that are registered by name. Reflection lists a service only if it
// has one, and the reads that apps poll save a hop between gRPC's threads.
using Stock = v1::StatusService;
using NamedRoutes = Stock::WithRawCallbackMethod_Watch<
    Stock::WithRawCallbackMethod_GetReadModel<
        Stock::WithRawCallbackMethod_ListAISessions<Stock::Service>>>;

// The generic service takes all the other RPCs, so a new one needs no code
// here.
class Routes : public GrpcRoutes,
               public grpc::CallbackGenericService,
               public NamedRoutes {
 public:
  Routes(const Application& application, Connections& connections)
      : application_(application), connections_(connections) {
    for (const json::Method* method : Api::Methods()) {
      if (method == &Api::kWatch || method == &Api::kGetReadModel ||
          method == &Api::kListAISessions) {
        continue;
      }
      MarkMethodGeneric(method->index);
      generic_methods_[method->grpc_path] = method;
    }
  }

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const auto method = generic_methods_.find(context->method());
    if (method == generic_methods_.end()) {
      return CallbackGenericService::CreateReactor(context);  // UNIMPLEMENTED.
    }
    const auto call =
        std::make_shared<GenericCall>(application_, connections_, *context);
    call->Start(*method->second);
    return call.get();
  }

  grpc::ServerWriteReactor<Bytes>* Watch(Context* context,
                                         const Bytes* request) override {
    const auto call =
        std::make_shared<WatchCall>(application_, connections_, *context);
    call->Start(request, wakes_);
    return call.get();
  }

  grpc::ServerUnaryReactor* GetReadModel(Context* context, const Bytes* request,
                                         Bytes* response) override {
    return StartNamed(Api::kGetReadModel, *context, request, response);
  }

  grpc::ServerUnaryReactor* ListAISessions(Context* context,
                                           const Bytes* request,
                                           Bytes* response) override {
    return StartNamed(Api::kListAISessions, *context, request, response);
  }

 private:
  NamedCall* StartNamed(const json::Method& method, Context& context,
                        const Bytes* request, Bytes* response) {
    const auto call =
        std::make_shared<NamedCall>(application_, connections_, context);
    call->Start(method, request, response);
    return call.get();
  }

  const Application application_;
  Connections& connections_;
  absl::flat_hash_map<std::string_view, const json::Method*> generic_methods_;
  // A stream has one wake pending at most, so the queue needs no other bound.
  Pool wakes_{1, SIZE_MAX};
};

}  // namespace

std::unique_ptr<GrpcRoutes> GrpcRoutes::Register(grpc::ServerBuilder& builder,
                                                 const Application& application,
                                                 Connections& connections) {
  auto routes = std::make_unique<Routes>(application, connections);
  builder.RegisterService(routes.get());
  builder.RegisterCallbackGenericService(routes.get());
  return routes;
}

}  // namespace erun::status
