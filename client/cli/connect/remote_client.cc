#include "client/cli/connect/remote_client.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/log/globals.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/connect/endpoint.h"
#include "erun/status/v1/service.json.h"
#include "google/rpc/error_details.pb.h"
#include "google/rpc/status.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/impl/proto_utils.h"
#include "grpcpp/security/credentials.h"
#include "server/base/errors.h"

namespace erun::status::cli {
namespace {

using google::protobuf::Message;

// Well beyond a diagnosis, which is the slowest thing that a server waits for.
constexpr absl::Duration kCallTimeout = absl::Minutes(2);
// A watch has a heartbeat every 15 s, and `wait` asks for an answer within 30
// s.
constexpr absl::Duration kSilence = absl::Seconds(35);

std::shared_ptr<grpc::Channel> NewChannel(const Endpoint& endpoint) {
  // gRPC would log each failure that we report. GRPC_VERBOSITY overrides this.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // A new client must not inherit the last one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Through a proxy, a loopback address would leave this machine.
  if (endpoint.loopback) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(
      "dns:///" + endpoint.address,
      endpoint.tls
          ? grpc::SslCredentials({.pem_root_certs = endpoint.authorities})
          : grpc::InsecureChannelCredentials(),
      arguments);
}

class RemoteClient final : public Client {
 public:
  explicit RemoteClient(Endpoint endpoint)
      : endpoint_(std::move(endpoint)), stub_(NewChannel(endpoint_)) {}

  absl::Status Invoke(const json::Method& method, const Message& request,
                      Message* response, absl::Time deadline) override {
    // A wait outlasts a silent server, as a watch does.
    const bool held = &method == &v1::StatusServiceApi::kWait;
    return Exchange(method, request, response,
                    std::min(deadline, absl::Now() + kCallTimeout),
                    held ? kSilence : kCallTimeout, [] { return true; });
  }

  absl::Status Watch(const v1::WatchRequest& request,
                     const std::function<bool(const v1::WatchResponse&)>&
                         keep_going) override {
    v1::WatchResponse response;
    return Exchange(v1::StatusServiceApi::kWatch, request, &response,
                    absl::InfiniteFuture(), kSilence,
                    [&] { return keep_going(response); });
  }

 private:
  // Sends one request, then reads into `response` until the server ends the
  // call or `keep_going` says no. On the wire a unary call is just that.
  absl::Status Exchange(const json::Method& method, const Message& request,
                        Message* response, absl::Time deadline,
                        absl::Duration silence,
                        const std::function<bool()>& keep_going) {
    grpc::ClientContext context;
    context.set_deadline(absl::ToChronoTime(deadline));
    if (!endpoint_.token.empty()) {
      context.AddMetadata("authorization", "Bearer " + endpoint_.token);
    }
    grpc::CompletionQueue queue;
    bool silent = false;
    // Awaits the one operation in flight, and returns whether it succeeded.
    const auto await = [&] {
      void* tag = nullptr;
      bool ok = false;
      const auto limit = absl::ToChronoTime(absl::Now() + silence);
      if (queue.AsyncNext(&tag, &ok, limit) == grpc::CompletionQueue::TIMEOUT) {
        silent = true;
        context.TryCancel();
        queue.Next(&tag, &ok);
      }
      return ok;
    };

    const auto call = stub_.PrepareCall(&context, method.grpc_path, &queue);
    call->StartCall(this);
    if (await()) {
      call->WriteLast(request, grpc::WriteOptions(), this);
      await();
    }
    bool stopped = false;
    while (!stopped) {
      call->Read(response, this);
      if (!await()) break;
      stopped = !keep_going();
    }
    if (stopped) context.TryCancel();
    grpc::Status status;
    call->Finish(&status, this);
    await();

    if (stopped || (status.ok() && !method.streams)) return absl::OkStatus();
    if (status.ok()) return NoAnswer("it ended the stream");
    if (silent) return NoAnswer("silent for " + absl::FormatDuration(silence));
    return ErrorOf(status);
  }

  absl::Status NoAnswer(std::string_view cause) const {
    return absl::UnavailableError(
        absl::StrCat("no answer from ", endpoint_.address, ": ", cause));
  }

  absl::Status ErrorOf(const grpc::Status& status) const {
    const auto code = static_cast<absl::StatusCode>(status.error_code());
    google::rpc::Status details;
    if (details.ParseFromString(status.error_details())) {
      for (const google::protobuf::Any& detail : details.details()) {
        google::rpc::ErrorInfo info;
        if (detail.UnpackTo(&info)) {
          return ErrorNamed(info.reason(), code, status.error_message());
        }
      }
    }
    // So gRPC itself, or a proxy, made this one.
    if (code == absl::StatusCode::kUnavailable ||
        code == absl::StatusCode::kCancelled) {
      return NoAnswer(status.error_message());
    }
    return {code, status.error_message()};
  }

  const Endpoint endpoint_;
  grpc::TemplatedGenericStub<Message, Message> stub_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> NewRemoteClient(const Remote& remote) {
  absl::StatusOr<Endpoint> endpoint = ResolveEndpoint(remote);
  if (!endpoint.ok()) return endpoint.status();
  return std::make_unique<RemoteClient>(*std::move(endpoint));
}

}  // namespace erun::status::cli
