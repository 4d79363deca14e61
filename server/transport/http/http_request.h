#ifndef SERVER_TRANSPORT_HTTP_HTTP_REQUEST_H_
#define SERVER_TRANSPORT_HTTP_HTTP_REQUEST_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace erun::status {

// Reads a connection's requests, one after another, into buffers that it keeps.
class HttpRequest {
 public:
  HttpRequest();
  ~HttpRequest();

  // Takes what it can of `bytes`, and returns how many that was. An error is
  // what to tell the client before closing.
  absl::StatusOr<size_t> Parse(std::string_view bytes);

  // Makes ready for the next request.
  void Clear();

  bool has_headers() const;
  bool done() const;
  bool keep_alive() const;
  bool is_http_1_0() const { return version_ == 10; }

  std::string_view method() const { return Text(0); }
  std::string_view target() const { return Text(1); }
  std::string_view body() const { return body_; }
  std::string_view Header(std::string_view name) const;

 private:
  class Parser;

  void AddText(std::string_view text);
  std::string_view Text(size_t index) const;

  std::unique_ptr<Parser> parser_;
  // The method, the target, then each header's name and value.
  std::string text_;
  std::vector<size_t> ends_;
  std::string body_;
  int version_ = 11;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_HTTP_HTTP_REQUEST_H_
