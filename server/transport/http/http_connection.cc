#include "server/transport/http/http_connection.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/status.hpp>
#include <cstring>
#include <ctime>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using std::chrono::seconds;

// From a request's first byte to its last.
constexpr seconds kRequestTimeout(10);
constexpr seconds kIdleTimeout(75);  // Above a usual proxy's 60.
constexpr seconds kWriteTimeout(60);
constexpr seconds kClosingTimeout(2);
constexpr size_t kReadBytes = 4096;
constexpr size_t kOutputBytes = 16 << 10;  // What is kept, and batched.

std::string_view Date() {
  thread_local time_t formatted_at = 0;
  thread_local std::string date;
  if (const time_t now = time(nullptr); now != formatted_at) {
    formatted_at = now;
    date = absl::FormatTime("%a, %d %b %Y %T GMT", absl::FromTimeT(now),
                            absl::UTCTimeZone());
  }
  return date;
}

size_t BodySize(const HttpResponse& response) {
  size_t size = 0;
  for (const std::string_view part : response.body) size += part.size();
  return size;
}

}  // namespace

HttpConnection::HttpConnection(Socket socket, asio::ssl::context* tls,
                               HttpHandler& handler,
                               std::function<void(HttpConnection*)> on_close)
    : socket_(std::move(socket)),
      handler_(handler),
      on_close_(std::move(on_close)) {
  if (tls != nullptr) tls_.emplace(socket_, *tls);
}

void HttpConnection::Start() {
  error_code ignored;
  std::ignore = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  AwaitRequest(kRequestTimeout);
  if (!tls_) return Parse();
  tls_->async_handshake(asio::ssl::stream_base::server,
                        [self = shared_from_this()](const error_code& error) {
                          error ? self->Close() : self->Parse();
                        });
}

void HttpConnection::Close() {
  if (!socket_.is_open()) return;
  const auto self = shared_from_this();
  error_code ignored;
  std::ignore = socket_.close(ignored);
  stream_ = nullptr;
  timeout_.reset();
  on_close_(this);
}

void HttpConnection::Drain() {
  closing_ = true;
  if (waiting_since_) Close();
}

void HttpConnection::Expire(Clock::time_point now) {
  if (now >= deadline_) Close();
}

void HttpConnection::Read(void (HttpConnection::*next)()) {
  if (input_.size() < received_ + kReadBytes) {
    input_.resize(received_ + kReadBytes);
  }
  const auto space = asio::buffer(input_) + received_;
  auto done = [self = shared_from_this(), next](const error_code& error,
                                                size_t size) {
    self->received_ += size;
    error || !self->socket_.is_open() ? self->Close()
                                      : std::invoke(next, *self);
  };
  tls_ ? tls_->async_read_some(space, std::move(done))
       : socket_.async_read_some(space, std::move(done));
}

void HttpConnection::Write(void (HttpConnection::*next)()) {
  writing_ = true;
  deadline_ = Clock::now() + kWriteTimeout;
  auto done = [self = shared_from_this(), next](const error_code& error,
                                                size_t) {
    self->writing_ = false;
    self->output_.clear();
    if (self->output_.capacity() > kOutputBytes) self->output_.shrink_to_fit();
    error || !self->socket_.is_open() ? self->Close()
                                      : std::invoke(next, *self);
  };
  tls_ ? asio::async_write(*tls_, asio::buffer(output_), std::move(done))
       : asio::async_write(socket_, asio::buffer(output_), std::move(done));
}

void HttpConnection::AwaitRequest(Clock::duration patience) {
  waiting_since_ = Clock::now();
  deadline_ = *waiting_since_ + patience;
}

void HttpConnection::Parse() {
  if (received_ == 0) return Read(&HttpConnection::Parse);
  const absl::StatusOr<size_t> used =
      request_.Parse({input_.data(), received_});
  if (!used.ok()) return Refuse(used.status());
  received_ -= *used;
  std::memmove(input_.data(), input_.data() + *used, received_);

  if (request_.done()) {
    waiting_since_.reset();
    deadline_ = Clock::time_point::max();  // The service has its own.
    return handler_.Handle(shared_from_this());
  }
  if (!std::exchange(request_begun_, true)) {
    deadline_ = Clock::now() + kRequestTimeout;
  }
  if (request_.has_headers() && !std::exchange(continue_sent_, true) &&
      absl::EqualsIgnoreCase(Header("Expect"), "100-continue")) {
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    request_begun_ = false;  // The body gets a request's time of its own.
    return Write(&HttpConnection::Parse);
  }
  Read(&HttpConnection::Parse);
}

void HttpConnection::Refuse(const absl::Status& error) {
  closing_ = true;
  handler_.Refuse(*this, error);
}

void HttpConnection::AddHeader(std::string_view name, std::string_view value) {
  absl::StrAppend(&headers_, name, ": ", value, "\r\n");
}

void HttpConnection::SetTimeout(absl::Duration timeout) {
  timeout_.emplace(socket_.get_executor(), absl::ToChronoNanoseconds(timeout));
  timeout_->async_wait(
      [self = shared_from_this()](const error_code& cancelled) {
        if (cancelled || !self->timeout_ || self->answered_) return;
        // The connection is not reused, so the late answer is dropped.
        self->Refuse(Error(ErrorCode::kDeadlineExceeded,
                           "the request's Grpc-Timeout passed"));
      });
}

// Beast's serializer costs as much as all the rest of a cached read.
void HttpConnection::AppendHead(const HttpResponse& response,
                                std::optional<size_t> length) {
  const std::string_view reason = boost::beast::http::obsolete_reason(
      static_cast<boost::beast::http::status>(response.status));
  absl::StrAppend(
      &output_, "HTTP/1.1 ", response.status, " ", reason, "\r\nDate: ", Date(),
      "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      headers_, response.headers);
  if (!length || !request_.keep_alive()) closing_ = true;
  if (closing_) {
    output_ += "Connection: close\r\n";
  } else if (request_.is_http_1_0()) {
    output_ += "Connection: keep-alive\r\n";
  }
  if (!response.content_type.empty()) {
    absl::StrAppend(&output_, "Content-Type: ", response.content_type, "\r\n");
  }
  if (length && response.status != 204) {
    absl::StrAppend(&output_, "Content-Length: ", *length, "\r\n");
  } else if (!length && !request_.is_http_1_0()) {
    output_ += "Transfer-Encoding: chunked\r\n";
  }
  output_ += "\r\n";
}

void HttpConnection::Respond(const HttpResponse& response) {
  if (answered_.exchange(true)) return;
  AppendHead(response, BodySize(response));
  if (method() != "HEAD") {
    for (const std::string_view part : response.body) output_ += part;
  }
  asio::dispatch(socket_.get_executor(), [self = shared_from_this()] {
    self->timeout_.reset();
    self->Write(&HttpConnection::FinishExchange);
  });
}

void HttpConnection::FinishExchange() {
  if (closing_) {
    // Closing with input unread would reset the connection, and lose the
    // answer.
    error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    AwaitRequest(kClosingTimeout);
    return Discard();
  }
  request_.Clear();
  headers_.clear();
  request_begun_ = continue_sent_ = answered_ = false;
  AwaitRequest(kIdleTimeout);
  Parse();
}

void HttpConnection::Discard() {
  received_ = 0;
  Read(&HttpConnection::Discard);
}

void HttpConnection::Respond(std::unique_ptr<HttpStream> stream) {
  if (answered_.exchange(true)) return;
  asio::dispatch(
      socket_.get_executor(),
      [self = shared_from_this(), stream = std::move(stream)]() mutable {
        if (!self->socket_.is_open()) return;
        self->timeout_.reset();
        self->stream_ = std::move(stream);
        self->Discard();  // To notice when the client leaves.
        self->Pump();
      });
}

std::function<void()> HttpConnection::Waker() {
  return [weak = weak_from_this(), executor = socket_.get_executor()] {
    asio::post(executor, [weak] {
      if (const auto self = weak.lock()) self->Pump();
    });
  };
}

void HttpConnection::Pump() {
  if (writing_ || stream_ == nullptr) return;
  const bool chunked = !request_.is_http_1_0();
  while (output_.size() < kOutputBytes && !stream_->ended()) {
    const std::optional<HttpResponse> piece = stream_->Next();
    if (!piece) break;
    if (!std::exchange(stream_begun_, true)) AppendHead(*piece, std::nullopt);
    if (chunked) absl::StrAppend(&output_, absl::Hex(BodySize(*piece)), "\r\n");
    for (const std::string_view part : piece->body) output_ += part;
    if (chunked) output_ += "\r\n";
  }
  if (output_.empty()) {
    deadline_ = Clock::time_point::max();
    return;
  }
  if (stream_->ended() && chunked) output_ += "0\r\n\r\n";
  Write(stream_->ended() ? &HttpConnection::Close : &HttpConnection::Pump);
}

}  // namespace erun::status
