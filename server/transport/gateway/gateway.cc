#include "server/transport/gateway/gateway.h"

#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/transport/http/http_text.h"

namespace erun::status {
namespace {

constexpr size_t kKeptBufferBytes = 256 << 10;

std::string ErrorJson(const absl::Status& error) {
  v1::ErrorBody body;
  body.set_code(KindOf(error).name);
  body.set_message(error.message());
  return json::Encode(body);
}

// A watch as grpc-gateway's JSON lines, or the same lines as server-sent
// events.
class WatchStream : public HttpStream {
 public:
  WatchStream(std::unique_ptr<Stream> stream, bool as_events)
      : stream_(std::move(stream)), as_events_(as_events) {}

  std::optional<HttpResponse> Next() override {
    absl::StatusOr<std::shared_ptr<const Frame>> frame = stream_->Next();
    if (!frame.ok()) {
      error_ = ErrorJson(frame.status());
      return Line(KindOf(frame.status()).http_status, R"(data: {"error":)",
                  error_);
    }
    frame_ = *std::move(frame);
    if (frame_ == nullptr) return std::nullopt;
    return Line(200, R"(data: {"result":)", frame_->json());
  }

  bool ended() const override { return !error_.empty(); }

 private:
  HttpResponse Line(int status, std::string_view event_start,
                    std::string_view json) const {
    if (as_events_) {
      return {status,
              "text/event-stream",
              {event_start, json, "}\n\n"},
              kUnbuffered};
    }
    return {status,
            kJsonType,
            {event_start.substr(event_start.find('{')), json, "}\n"},
            kUnbuffered};
  }

  const std::unique_ptr<Stream> stream_;
  const bool as_events_;
  std::shared_ptr<const Frame> frame_;
  std::string error_;
};

}  // namespace

bool HasBearerToken(const HttpExchange& exchange) {
  return absl::StartsWithIgnoreCase(exchange.Header("Authorization"),
                                    "Bearer ");
}

std::string_view Challenge(const HttpExchange& exchange) {
  return HasBearerToken(exchange)
             ? "WWW-Authenticate: Bearer error=\"invalid_token\"\r\n"
             : "WWW-Authenticate: Bearer\r\n";
}

void RespondWithError(HttpExchange& exchange, const absl::Status& error,
                      std::string_view headers, int status) {
  if (status == 0) status = KindOf(error).http_status;
  if (status == 401 && headers.empty()) headers = Challenge(exchange);
  exchange.Respond({status, kJsonType, {ErrorJson(error), "\n"}, headers});
}

void RefuseMethod(HttpExchange& exchange, std::string_view allowed) {
  RespondWithError(exchange,
                   Error(ErrorCode::kMethodNotAllowed,
                         absl::StrCat("this route takes ", allowed)),
                   absl::StrCat("Allow: ", allowed, "\r\n"));
}

Gateway::Gateway(const Application& application)
    : application_(application), router_(v1::StatusServiceApi::Methods()) {}

void Gateway::Handle(const std::shared_ptr<HttpExchange>& exchange,
                     std::string_view path) const {
  const json::Method* method = router_.Find(exchange->method(), path);
  if (method == nullptr) {
    const std::string allowed = router_.Allowed(path);
    if (allowed.empty()) {
      return RespondWithError(
          *exchange,
          Error(ErrorCode::kNotFound, "no such route: " + Quote(path)));
    }
    return RefuseMethod(*exchange, allowed);
  }

  auto rpc = std::make_unique<Rpc>(Surface::kHttp, *method);
  if (const std::string_view header = exchange->Header("Grpc-Timeout");
      !header.empty()) {
    const absl::StatusOr<absl::Duration> timeout = ParseGrpcTimeout(header);
    if (!timeout.ok()) return Reply(*exchange, *rpc, timeout.status());
    if (*timeout > absl::ZeroDuration()) {
      rpc->call().deadline = absl::Now() + *timeout;
      exchange->SetTimeout(*timeout);
    }
  }
  application_.authenticator.Authenticate(
      exchange->Header("Authorization"),
      [this, owner = exchange,
       rpc = std::move(rpc)](absl::StatusOr<Caller> caller) mutable {
        if (!caller.ok()) return Reply(*owner, *rpc, caller.status());
        rpc->call().caller = *std::move(caller);
        Serve(std::move(owner), std::move(rpc));
      });
}

void Gateway::Serve(std::shared_ptr<HttpExchange> exchange,
                    std::unique_ptr<Rpc> rpc) const {
  const json::Method& method = rpc->method();
  rpc->call().body_error =
      Router::BindBody(method, exchange->body(), rpc->request());
  const absl::Status bound =
      router_.BindTarget(method, exchange->target(), rpc->request());
  if (!bound.ok()) return Reply(*exchange, *rpc, bound);

  rpc->call().hold = [&held = *exchange] { return held.Hold(); };
  if (method.streams) {
    auto stream = rpc->Watch(application_.service, exchange->Waker());
    if (!stream.ok()) return Reply(*exchange, *rpc, stream.status());
    rpc->Record(application_.telemetry, absl::OkStatus());
    const bool as_events = absl::StrContainsIgnoreCase(
        exchange->Header("Accept"), "text/event-stream");
    return exchange->Respond(
        std::make_unique<WatchStream>(*std::move(stream), as_events));
  }
  Rpc& running = *rpc;
  running.Invoke(
      application_,
      [this, exchange = std::move(exchange), rpc = std::move(rpc)](
          const absl::Status& status) { Reply(*exchange, *rpc, status); });
}

void Gateway::Reply(HttpExchange& exchange, const Rpc& rpc,
                    const absl::Status& status) const {
  rpc.Record(application_.telemetry, status);
  if (!status.ok()) return RespondWithError(exchange, status);
  if (rpc.method().http_status == 204) return exchange.Respond({.status = 204});
  thread_local json::Writer out;
  out.Clear();
  rpc.method().write_http_body(rpc.response(), out);
  exchange.Respond({rpc.method().http_status, kJsonType, {out.json(), "\n"}});
  // Or each thread would keep the largest reply that it ever made.
  if (out.json().size() > kKeptBufferBytes) out = json::Writer();
}

}  // namespace erun::status
