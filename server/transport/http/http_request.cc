#include "server/transport/http/http_request.h"

#include <atomic>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/error.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/transport/limits.h"

namespace erun::status {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

// Bounds what many slow uploads hold together. The first bytes of each body are
// not counted, so that a usual report always gets through.
constexpr size_t kMaxHeldBytes = 64 << 20;
constexpr size_t kUncountedBytes = 4096;
std::atomic<size_t> held_bytes = 0;

size_t Counted(size_t body_bytes) {
  return body_bytes > kUncountedBytes ? body_bytes - kUncountedBytes : 0;
}

absl::Status Explain(const error_code& error) {
  if (error == http::error::header_limit) {
    return Error(ErrorCode::kTooLarge,
                 absl::StrCat("the request's headers are over ",
                              kMaxHeaderBytes, " bytes"));
  }
  if (error == http::error::body_limit) {
    return Error(
        ErrorCode::kTooLarge,
        absl::StrCat("the request's body is over ", kMaxBodyBytes, " bytes"));
  }
  if (error == http::error::buffer_overflow) {
    return Error(ErrorCode::kLimitExceeded,
                 "too many large requests are being received");
  }
  return Error(ErrorCode::kInvalidArgument,
               "malformed HTTP request: " + error.message());
}

}  // namespace

// Beast parses; this only stores, without an allocation for each header.
class HttpRequest::Parser : public http::basic_parser<true> {
 public:
  explicit Parser(HttpRequest& request) : request_(request) {
    header_limit(kMaxHeaderBytes);
    body_limit(kMaxBodyBytes);
    eager(true);
  }

 private:
  void on_request_impl(http::verb, string_view method, string_view target,
                       int version, error_code&) override {
    request_.AddText(method);
    request_.AddText(target);
    request_.version_ = version;
  }
  void on_field_impl(http::field, string_view name, string_view value,
                     error_code&) override {
    request_.AddText(name);
    request_.AddText(value);
  }
  size_t on_body_impl(string_view bytes, error_code& error) override {
    std::string& body = request_.body_;
    const size_t more =
        Counted(body.size() + bytes.size()) - Counted(body.size());
    body.append(bytes.data(), bytes.size());
    if (more > 0 && held_bytes.fetch_add(more) + more > kMaxHeldBytes) {
      error = http::error::buffer_overflow;
    }
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, string_view bytes,
                            error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_response_impl(int, string_view, int, error_code&) override {}
  void on_trailer_field_impl(http::field, string_view, string_view,
                             error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&,
                         error_code&) override {}
  void on_chunk_header_impl(uint64_t, string_view, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  HttpRequest& request_;
};

HttpRequest::HttpRequest() : parser_(std::make_unique<Parser>(*this)) {}

HttpRequest::~HttpRequest() { held_bytes -= Counted(body_.size()); }

absl::StatusOr<size_t> HttpRequest::Parse(std::string_view bytes) {
  error_code error;
  const size_t used = parser_->put(boost::asio::buffer(bytes), error);
  if (error == http::error::need_more) {
    // Beast would wait for ever for the end of a chunk's header or a trailer.
    if (bytes.size() - used < kMaxHeaderBytes) return used;
    error = http::error::header_limit;
  }
  if (error) return Explain(error);
  return used;
}

void HttpRequest::Clear() {
  parser_ = std::make_unique<Parser>(*this);
  text_.clear();
  ends_.clear();
  if (const size_t counted = Counted(body_.size()); counted > 0) {
    held_bytes -= counted;
    std::string().swap(body_);
  }
  body_.clear();
}

bool HttpRequest::has_headers() const { return parser_->is_header_done(); }
bool HttpRequest::done() const { return parser_->is_done(); }
bool HttpRequest::keep_alive() const { return done() && parser_->keep_alive(); }

std::string_view HttpRequest::Header(std::string_view name) const {
  for (size_t i = 2; i < ends_.size(); i += 2) {
    if (absl::EqualsIgnoreCase(Text(i), name)) return Text(i + 1);
  }
  return {};
}

void HttpRequest::AddText(std::string_view text) {
  text_ += text;
  ends_.push_back(text_.size());
}

std::string_view HttpRequest::Text(size_t index) const {
  if (index >= ends_.size()) return {};
  const size_t start = index == 0 ? 0 : ends_[index - 1];
  return std::string_view(text_).substr(start, ends_[index] - start);
}

}  // namespace erun::status
