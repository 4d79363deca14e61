// Defines Sender, which delivers a notification over HTTP or by running a
// command.
#ifndef SERVER_NOTIFY_SENDER_H_
#define SERVER_NOTIFY_SENDER_H_

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/functional/any_invocable.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/pool.h"
#include "server/base/scheduler.h"
#include "server/notify/address_rule.h"
#include "server/notify/destination.h"
#include "server/notify/payload.h"

namespace erun::status::notify {

// The result of one attempt to deliver a notification.
struct SendResult {
  enum Result : uint8_t {
    kDelivered,
    // The attempt failed, but a retry may succeed.
    kFailed,
    kRejected,  // The receiver will never take this notification.
    // The receiver will take no notification until somebody fixes it.
    kRefused,
    kCancelled,  // The server is stopping.
  };

  bool delivered() const { return result == kDelivered; }

  Result result = kDelivered;
  // The error text, which reveals no part of the URL.
  std::string error;
  // The delay that the receiver asked for in its Retry-After header.
  absl::Duration retry_after;
};

// Sends messages. All HTTP requests share one thread, so a receiver that hangs
// holds only a socket. Thread-safe.
class Sender {
 public:
  static constexpr absl::Duration kTimeout = absl::Seconds(10);

  // Receives an attempt's result. It runs once, on any thread, and must not
  // block.
  using OnSent = absl::AnyInvocable<void(SendResult)>;

  explicit Sender(AddressRule rule);
  ~Sender();

  // Makes one attempt, which takes at most kTimeout. Does not block.
  void Send(const Message& message, const Destination& destination,
            OnSent done);

  // Cancels the attempts in flight, and makes later ones fail at once. Blocks.
  void Stop();

 private:
  class Request;

  // Drives the requests until none is left.
  NextRun RunRequests();

  const AddressRule rule_;
  std::stop_source stop_;
  absl::Mutex mutex_;
  // libcurl's CURLM. The first request creates it, because that starts OpenSSL,
  // whose memory a server that sends nothing should not hold.
  std::shared_ptr<void> multi_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Request>> new_requests_ ABSL_GUARDED_BY(mutex_);
  Pool commands_{/*max_threads=*/64};
  Job job_;
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_SENDER_H_
