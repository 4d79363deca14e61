#ifndef SERVER_NOTIFY_SENDER_H_
#define SERVER_NOTIFY_SENDER_H_

#include <stop_token>
#include <string>

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/notify/address_rule.h"
#include "server/notify/destination.h"

namespace erun::status::notify {

inline constexpr absl::Duration kSendTimeout = absl::Seconds(10);

// What came of one attempt.
struct Sent {
  bool delivered() const { return error.empty(); }

  // It tells nothing of the URL, nor of the body of a reply.
  std::string error;
  bool rejected = false;       // Sending it again cannot help.
  absl::Duration retry_after;  // As the receiver asked.
};

// Makes one attempt. Blocks for at most kSendTimeout, or until `stop`.
Sent Send(const v1::Notification& notification, const Destination& destination,
          const AddressRule& rule, const std::stop_token& stop);

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_SENDER_H_
