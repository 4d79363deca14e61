#include "server/transport/protocols/rpc_routes.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "erun/status/v1/service.json.h"
#include "google/protobuf/json/json.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/transport/gateway/gateway.h"
#include "server/transport/http/http_text.h"
#include "server/transport/protocols/framing.h"

namespace erun::status {
namespace {

namespace pb = google::protobuf;
using enum Protocol;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kServicePath = "/erun.status.v1.StatusService/";
constexpr Framing kPlainConnect = {kConnectUnary, kJsonType, /*is_json=*/true};

absl::Status Invalid(std::string_view message) {
  return Error(ErrorCode::kInvalidArgument, ValidUtf8(message));
}

// One piece of a response. It owns the text that it adds to a message.
class Piece {
 public:
  // With no `outcome`, more pieces follow.
  Piece(const Framing& framing, const std::string* message,
        const std::optional<absl::Status>& outcome)
      : ending_(outcome ? EndingOf(framing, *outcome)
                        : Ending{.content_type = framing.content_type}) {
    if (message != nullptr) {
      prefix_ = PrefixOf(framing, message->size());
      message_ = *message;
    }
    if (!framing.is_base64) return;
    prefix_ = absl::Base64Escape(absl::StrCat(prefix_, message_, ending_.body));
    message_ = {};
    ending_.body.clear();
  }

  HttpResponse Response(std::string_view headers = "") const {
    return {ending_.http_status,
            ending_.content_type,
            {prefix_, message_, ending_.body},
            headers,
            ending_.trailers};
  }

 private:
  std::string prefix_;
  std::string_view message_;
  Ending ending_;
};

void RespondWith(const absl::Status& error, const Framing& framing,
                 HttpExchange& exchange) {
  std::string_view headers;
  if (absl::IsUnauthenticated(error)) headers = Challenge(exchange);
  if (absl::IsUnimplemented(error)) {
    headers = framing.protocol == kConnectUnary
                  ? "Accept-Encoding: gzip, deflate\r\n"
              : framing.protocol == kConnectStream
                  ? "Connect-Accept-Encoding: gzip, deflate\r\n"
                  : "Grpc-Accept-Encoding: gzip, deflate\r\n";
  }
  exchange.Respond(Piece(framing, nullptr, error).Response(headers));
}

class FramedWatch : public HttpStream {
 public:
  FramedWatch(std::unique_ptr<Stream> stream, const Framing& framing,
              Clock::time_point deadline)
      : stream_(std::move(stream)), framing_(framing), deadline_(deadline) {}

  std::optional<HttpResponse> Next() override {
    absl::StatusOr<std::shared_ptr<const Frame>> frame =
        Clock::now() < deadline_ ? stream_->Next() : TimeoutPassed();
    piece_.reset();
    frame_ = frame.value_or(nullptr);
    if (!frame.ok()) {
      ended_ = true;
      piece_.emplace(framing_, nullptr, frame.status());
    } else if (frame_ != nullptr) {
      piece_.emplace(framing_,
                     framing_.is_json ? &frame_->stock_json() : &frame_->wire(),
                     std::nullopt);
    } else {
      return std::nullopt;
    }
    return piece_->Response(kUnbuffered);
  }

  bool ended() const override { return ended_; }

 private:
  const std::unique_ptr<Stream> stream_;
  const Framing framing_;
  const Clock::time_point deadline_;
  std::shared_ptr<const Frame> frame_;
  std::optional<Piece> piece_;
  bool ended_ = false;
};

// One call, from its headers to its answer.
class FramedCall {
 public:
  FramedCall(const Application& application,
             std::shared_ptr<HttpExchange> exchange, const json::Method& method,
             const Framing& framing)
      : application_(application),
        exchange_(std::move(exchange)),
        framing_(framing),
        rpc_(framing.protocol == kGrpc      ? Surface::kGrpc
             : framing.protocol == kGrpcWeb ? Surface::kGrpcWeb
                                            : Surface::kConnect,
             method) {}

  static void Start(std::unique_ptr<FramedCall> call) {
    if (const absl::Status read = call->ReadHeaders(); !read.ok())
      return call->Reply(read);
    FramedCall& starting = *call;
    starting.application_.authenticator.Authenticate(
        starting.exchange_->Header("Authorization"),
        [call = std::move(call)](absl::StatusOr<Caller> caller) mutable {
          if (!caller.ok()) return call->Reply(caller.status());
          call->rpc_.call().caller = *std::move(caller);
          Serve(std::move(call));
        });
  }

 private:
  bool IsConnect() const {
    return framing_.protocol == kConnectUnary ||
           framing_.protocol == kConnectStream;
  }

  absl::Status ReadHeaders() {
    const std::string_view text =
        exchange_->Header(IsConnect() ? "Connect-Timeout-Ms" : "Grpc-Timeout");
    if (const std::string_view version =
            IsConnect() ? exchange_->Header("Connect-Protocol-Version") : "";
        !version.empty() && version != "1") {
      return Invalid("Connect-Protocol-Version must be 1; got " +
                     Quote(version));
    }
    if (text.empty()) return absl::OkStatus();
    const absl::StatusOr<absl::Duration> timeout =
        IsConnect() ? ParseConnectTimeout(text) : ParseGrpcTimeout(text);
    if (!timeout.ok()) return timeout.status();
    rpc_.call().deadline = absl::Now() + *timeout;
    deadline_ = Clock::now() + absl::ToChronoNanoseconds(*timeout);
    exchange_->SetTimeout(*timeout);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ReadMessage() {
    if (exchange_->method() == "POST") {
      return Unframe(framing_,
                     exchange_->Header(
                         framing_.protocol == kConnectUnary ? "Content-Encoding"
                         : IsConnect() ? "Connect-Content-Encoding"
                                       : "Grpc-Encoding"),
                     exchange_->body());
    }
    const std::string_view target = exchange_->target();
    absl::StatusOr<Query> query = ParseQuery(
        target.substr(std::min(target.find('?'), target.size() - 1) + 1));
    if (!query.ok()) return query.status();
    framing_ = query->framing;
    return std::move(query->message);
  }

  absl::Status ReadRequest() {
    const absl::StatusOr<std::string> message = ReadMessage();
    if (!message.ok()) return message.status();
    if (!framing_.is_json) {
      return rpc_.request()->ParseFromString(*message)
                 ? absl::OkStatus()
                 : Invalid(
                       "the request is not a valid message; strings must be "
                       "UTF-8");
    }
    // As in the binary form, a newer client may know more fields.
    const absl::Status parsed = pb::json::JsonStringToMessage(
        message->empty() ? "{}" : *message, rpc_.request(),
        {.ignore_unknown_fields = true});
    return parsed.ok()
               ? parsed
               : Invalid(absl::StrCat("the request is not protobuf's JSON for ",
                                      rpc_.request()->GetTypeName(), ": ",
                                      parsed.message()));
  }

  static void Serve(std::unique_ptr<FramedCall> call) {
    if (const absl::Status read = call->ReadRequest(); !read.ok())
      return call->Reply(read);
    Rpc& rpc = call->rpc_;
    rpc.call().hold = [&held = *call->exchange_] { return held.Hold(); };
    if (rpc.method().streams) return call->Watch();
    const Application& application = call->application_;
    rpc.Invoke(application,
               [call = std::move(call)](const absl::Status& status) {
                 call->Reply(status);
               });
  }

  void Watch() {
    auto stream = rpc_.Watch(application_.service, exchange_->Waker());
    if (!stream.ok()) return Reply(stream.status());
    rpc_.Record(application_.telemetry, absl::OkStatus());
    exchange_->Respond(
        std::make_unique<FramedWatch>(*std::move(stream), framing_, deadline_));
  }

  void Reply(absl::Status status) {
    std::string message;
    if (status.ok() && framing_.is_json) {
      status = pb::json::MessageToJsonString(rpc_.response(), &message);
    } else if (status.ok()) {
      message = rpc_.response().SerializeAsString();
    }
    rpc_.Record(application_.telemetry, status);
    if (!status.ok()) return RespondWith(status, framing_, *exchange_);
    exchange_->Respond(Piece(framing_, &message, status).Response());
  }

  const Application& application_;
  const std::shared_ptr<HttpExchange> exchange_;
  Framing framing_;
  Clock::time_point deadline_ = Clock::time_point::max();
  Rpc rpc_;
};

std::optional<Framing> FramingOf(const HttpExchange& exchange) {
  if (exchange.method() != "POST")
    return kPlainConnect;  // Until its query is read.
  const std::optional<Framing> framing =
      Framing::OfContentType(exchange.Header("Content-Type"));
  // Its status would be lost with the trailers.
  if (framing && framing->protocol == kGrpc && !exchange.is_http2())
    return std::nullopt;
  return framing;
}

// Says which protocols a method has. No client of one could read the answer.
void RefuseType(HttpExchange& exchange, bool streams) {
  const std::string_view types =
      streams ? "application/connect+proto, application/connect+json, "
              : "application/proto, application/json, ";
  const std::string all =
      absl::StrCat(types, "application/grpc-web, application/grpc-web-text",
                   exchange.is_http2() ? ", application/grpc" : "");
  RespondWithError(exchange,
                   Invalid(absl::StrCat(
                       "Content-Type must be one of ", all,
                       exchange.is_http2() ? "" : " (gRPC itself needs HTTP/2)",
                       "; got ", Quote(exchange.Header("Content-Type")))),
                   absl::StrCat("Accept-Post: ", all, "\r\n"), 415);
}

}  // namespace

RpcRoutes::RpcRoutes(const Application& application)
    : application_(application) {
  for (const json::Method* method : v1::StatusServiceApi::Methods()) {
    methods_[method->grpc_path] = method;
  }
}

bool RpcRoutes::Claims(const HttpExchange& exchange) {
  return exchange.target().starts_with(kServicePath) ||
         IsForAnotherService(exchange);
}

bool RpcRoutes::IsForAnotherService(const HttpExchange& exchange) {
  return exchange.method() == "POST" &&
         !exchange.target().starts_with(kServicePath) &&
         !exchange.target().starts_with("/v1/") &&
         exchange.Header("Content-Type").starts_with("application/grpc");
}

void RpcRoutes::Refuse(HttpExchange& exchange, const absl::Status& error) {
  RespondWith(error, FramingOf(exchange).value_or(kPlainConnect), exchange);
}

void RpcRoutes::Handle(const std::shared_ptr<HttpExchange>& exchange,
                       std::string_view path) const {
  const auto found = methods_.find(path);
  if (found == methods_.end()) {
    return Refuse(*exchange,
                  Error(ErrorCode::kUnsupported,
                        ValidUtf8(absl::StrCat(
                            "no such method: ", Quote(path),
                            path.starts_with("/grpc.")
                                ? "; reflection and health are on the gRPC port"
                                : ""))));
  }
  const json::Method& method = *found->second;
  const bool takes_get = method.http_method == "GET" && !method.streams;
  if (exchange->method() != "POST" &&
      (exchange->method() != "GET" || !takes_get)) {
    return RefuseMethod(*exchange, takes_get ? "GET, POST" : "POST");
  }
  const std::optional<Framing> framing = FramingOf(*exchange);
  if (!framing ||
      framing->protocol == (method.streams ? kConnectUnary : kConnectStream)) {
    return RefuseType(*exchange, method.streams);
  }
  FramedCall::Start(
      std::make_unique<FramedCall>(application_, exchange, method, *framing));
}

}  // namespace erun::status
