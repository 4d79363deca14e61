#ifndef SERVER_NOTIFY_COURIER_H_
#define SERVER_NOTIFY_COURIER_H_

#include <stop_token>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "server/notify/address_rule.h"
#include "server/notify/mailbox.h"
#include "server/notify/notify_options.h"
#include "server/service/backend.h"

namespace erun::status::notify {

inline constexpr std::string_view kDelivered = "delivered";
inline constexpr std::string_view kFailed =
    "failed";  // It will be tried again.
inline constexpr std::string_view kRejected = "rejected";  // It will not.
inline constexpr std::string_view kDropped =
    "dropped";  // For its age, or for room.

// Makes one round of a mailbox: reads its events, and sends what is due until
// none is, or one fails.
struct Courier {
  // Blocks.
  void Serve(Mailbox& mailbox) const;

  Backend& backend;
  const NotifyOptions& options;
  const AddressRule& rule;
  // Before this, an edge may be silent only because the servers were away.
  absl::Time believes_silence_from;
  std::stop_token stop;   // Begin no attempt.
  std::stop_token abort;  // End the one in flight.
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_COURIER_H_
