#ifndef SERVER_NOTIFY_PAYLOAD_H_
#define SERVER_NOTIFY_PAYLOAD_H_

#include <string>
#include <vector>

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/notify/destination.h"

namespace erun::status::notify {

struct Payload {
  std::string json;
  std::vector<std::string> headers;  // No text of a user's is among them.
};

// Returns a notification in the form that its destination takes.
Payload PayloadOf(const v1::Notification& notification,
                  const Destination& destination, absl::Time now);

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_PAYLOAD_H_
