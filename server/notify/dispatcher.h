#ifndef SERVER_NOTIFY_DISPATCHER_H_
#define SERVER_NOTIFY_DISPATCHER_H_

#include <memory>
#include <stop_token>
#include <string>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "server/base/pool.h"
#include "server/notify/address_rule.h"
#include "server/notify/notify_options.h"
#include "server/notify/own_destination.h"
#include "server/service/backend.h"

namespace erun::status::notify {

// Claims the mailboxes that may have work, and gives each a thread of its own,
// so that a receiver that hangs delays no other. All that it is given outlives
// it.
class Dispatcher {
 public:
  Dispatcher(Backend& backend, const NotifyOptions& options,
             const AddressRule& rule, const OwnDestination::All& own);
  // Waits for the threads, so stop the backend first.
  ~Dispatcher();

  // Gives the attempts in flight a moment, since to cut one may repeat it.
  // Blocks for a few seconds at most, even if the backend hangs.
  void Stop();

 private:
  void Run();
  void ClaimSubscriptions(SubscriptionStore& store);
  void Start(std::unique_ptr<Mailbox> mailbox);
  // Runs work on the pool, and counts it until it ends.
  void Post(Pool::Place place, absl::AnyInvocable<void()> work);
  void AwaitIdle(absl::Duration limit);

  Backend& backend_;
  const NotifyOptions& options_;
  const AddressRule& rule_;
  const OwnDestination::All& own_;
  std::stop_source stop_;
  std::stop_source abort_;
  absl::Mutex mutex_;
  int busy_ ABSL_GUARDED_BY(mutex_) = 0;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  // When this server last started, or could not reach its database.
  absl::Time away_until_ ABSL_GUARDED_BY(mutex_) = absl::Now();
  // A tenant has at most 500 subscriptions. Threads start only as needed.
  Pool pool_{{.threads = 2048, .threads_per_lane = 512}};
  std::thread thread_;
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_DISPATCHER_H_
