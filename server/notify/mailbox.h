#ifndef SERVER_NOTIFY_MAILBOX_H_
#define SERVER_NOTIFY_MAILBOX_H_

#include <string>

#include "server/base/target.h"
#include "server/notify/destination.h"
#include "server/notify/outbox.h"

namespace erun::status::notify {

// A destination with its outbox, held by one server for one round. Destroying
// it saves the outbox and lets go, and so blocks.
class Mailbox {
 public:
  virtual ~Mailbox() = default;

  // Saves the outbox, and returns whether the mailbox is still held. Blocks.
  virtual bool Save() = 0;

  std::string label;  // For the log, so no secret.
  Destination destination;
  Visibility visibility;
  Outbox outbox;
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_MAILBOX_H_
