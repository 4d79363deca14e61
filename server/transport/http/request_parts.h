#ifndef SERVER_TRANSPORT_HTTP_REQUEST_PARTS_H_
#define SERVER_TRANSPORT_HTTP_REQUEST_PARTS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace erun::status {

// The text of one request, whatever HTTP version brought it. It makes no
// allocation for each header.
class RequestParts {
 public:
  RequestParts() = default;
  RequestParts(const RequestParts&) = delete;
  RequestParts& operator=(const RequestParts&) = delete;
  ~RequestParts() { DropBody(); }

  void AddHeader(std::string_view name, std::string_view value);
  // Returns the first header of that name, in any case, or "".
  std::string_view Header(std::string_view name) const;

  // Fails if this body, or all that are being received, would be too large.
  absl::Status AddToBody(std::string_view bytes);
  std::string_view body() const { return body_; }
  void DropBody();

  // Keeps its buffers, unless they are large.
  void Clear();

  std::string method;
  std::string target;

 private:
  std::string text_;  // Each header's name, then its value.
  std::vector<size_t> ends_;
  std::string body_;
};

absl::Status HeadersTooLarge();
absl::Status BodyTooLarge();

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_HTTP_REQUEST_PARTS_H_
