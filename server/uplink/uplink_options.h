#ifndef SERVER_UPLINK_UPLINK_OPTIONS_H_
#define SERVER_UPLINK_UPLINK_OPTIONS_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/base/target.h"

namespace erun::status {

// For the metrics. Each is called on any thread, with a word of a fixed set.
struct UplinkMeters {
  std::function<void(std::string_view state)> on_state;
  std::function<void(std::string_view outcome)> on_call;
};

struct UplinkOptions {
  std::optional<std::string> url;  // Unset for no uplink.
  std::string token_file;
  std::string ca_file;
  std::string name;   // The implicit environment's. Empty for the machine's.
  std::string owner;  // Empty for the token's subject.
  Target bound;       // The edge's own. Either part may be empty.
  UplinkMeters meters;
};

}  // namespace erun::status

#endif  // SERVER_UPLINK_UPLINK_OPTIONS_H_
