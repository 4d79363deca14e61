// Where a server is, and the credentials for it. Each error here is
// INVALID_ARGUMENT, names the flag or variable at fault, and holds no token.
#ifndef SERVER_REMOTE_ENDPOINT_H_
#define SERVER_REMOTE_ENDPOINT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace erun::status {

struct Endpoint {
  std::string address;  // HOST:PORT.
  bool loopback = false;
  bool tls = false;
  std::string authorities;  // PEM. Empty leaves the choice to gRPC.
};

// Returns the HOST of HOST:PORT, or "" if the address is not one.
std::string HostOf(std::string_view address);

// A file that a flag or a variable names.
struct NamedFile {
  std::string_view named_by;
  std::string path;
  // A pipe, as `<(command)` gives, can be read only once, and may block.
  bool may_be_pipe = true;
};

// Returns the token in `text`, which came from `source`. It may be empty.
absl::StatusOr<std::string> ParseToken(std::string_view source,
                                       std::string_view text);

absl::StatusOr<std::string> ReadToken(const NamedFile& file);

// With no path it reads SSL_CERT_FILE, and without that it returns "".
absl::StatusOr<std::string> ReadAuthorities(NamedFile file);

}  // namespace erun::status

#endif  // SERVER_REMOTE_ENDPOINT_H_
