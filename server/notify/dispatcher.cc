#include "server/notify/dispatcher.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"
#include "server/notify/courier.h"
#include "server/notify/subscriptions.h"

namespace erun::status::notify {

Dispatcher::Dispatcher(Backend& backend, const NotifyOptions& options,
                       const AddressRule& rule, const OwnDestination::All& own)
    : backend_(backend), options_(options), rule_(rule), own_(own) {
  if (!own.empty() || backend.subscriptions() != nullptr) {
    thread_ = std::thread([this] { Run(); });
  }
}

Dispatcher::~Dispatcher() {
  Stop();
  if (thread_.joinable()) thread_.join();
  pool_.Stop();
}

void Dispatcher::Stop() {
  if (!stop_.request_stop()) return;
  {
    const absl::MutexLock lock(mutex_);
    stopped_ = true;
  }
  AwaitIdle(absl::Seconds(2));
  abort_.request_stop();
  AwaitIdle(absl::Seconds(1));
}

void Dispatcher::AwaitIdle(absl::Duration limit) {
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(
      absl::Condition(+[](int* busy) { return *busy == 0; }, &busy_), limit);
}

// It polls: a notification waits anyway, and so a replica need not LISTEN.
void Dispatcher::Run() {
  const absl::Duration period = std::clamp(
      options_.after / 10, absl::Milliseconds(100), absl::Seconds(1));
  while (true) {
    for (const auto& own : own_) Start(own->Claim());
    if (SubscriptionStore* store = backend_.subscriptions()) {
      ClaimSubscriptions(*store);
    }
    const absl::MutexLock lock(mutex_);
    if (mutex_.AwaitWithTimeout(absl::Condition(&stopped_), period)) return;
  }
}

void Dispatcher::ClaimSubscriptions(SubscriptionStore& store) {
  const auto tenants = store.TenantsToNotify();
  if (!tenants.ok()) {
    const absl::MutexLock lock(mutex_);
    away_until_ = absl::Now();
    return;
  }
  for (const std::string& tenant : *tenants) {
    Post({tenant, "claiming"}, [this, &store, tenant] {
      if (stop_.stop_requested()) return;
      auto claimed = store.Claim(tenant);
      if (!claimed.ok()) return;
      for (StoredSubscription& one : *claimed) {
        Start(MailboxOf(std::move(one), store));
      }
    });
  }
}

void Dispatcher::Start(std::unique_ptr<Mailbox> mailbox) {
  if (mailbox == nullptr) return;
  Pool::Place place = {mailbox->visibility.tenant};
  Post(std::move(place), [this, mailbox = std::move(mailbox)] {
    absl::ReleasableMutexLock lock(mutex_);
    const Courier courier = {backend_,
                             options_,
                             rule_,
                             away_until_ + options_.silent_after,
                             stop_.get_token(),
                             abort_.get_token()};
    lock.Release();
    courier.Serve(*mailbox);
  });
}

void Dispatcher::Post(Pool::Place place, absl::AnyInvocable<void()> work) {
  {
    const absl::MutexLock lock(mutex_);
    ++busy_;
  }
  pool_.Post(std::move(place), [this, work = std::move(work)](
                                   const absl::Status& admitted) mutable {
    if (admitted.ok()) work();
    work = nullptr;  // Its mailbox is saved before it counts as ended.
    const absl::MutexLock lock(mutex_);
    --busy_;
  });
}

}  // namespace erun::status::notify
