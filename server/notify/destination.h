#ifndef SERVER_NOTIFY_DESTINATION_H_
#define SERVER_NOTIFY_DESTINATION_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "erun/status/v1/service.pb.h"

namespace erun::status::notify {

// Where notifications go. All but its kind may be secret.
struct Destination {
  // Reads `https://…`, `ntfy+https://HOST/TOPIC` or `slack+https://…`, or the
  // same with http. An error quotes no part of it.
  static absl::StatusOr<Destination> Parse(std::string_view url);

  bool encrypted() const { return address.starts_with("https:"); }

  v1::DestinationKind kind = v1::DESTINATION_KIND_UNSPECIFIED;
  std::string address;  // The URL to post to, or a command's program.
  std::string topic;    // ntfy's.
  // A webhook has a signature by each.
  std::vector<std::string> keys;
};

// Returns the keys of signing secrets, which have white space between them.
// Each is base64, after an optional `whsec_`.
absl::StatusOr<std::vector<std::string>> ParseSecrets(std::string_view text);

std::string NewSecret();

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_DESTINATION_H_
