#include "server/notify/outbox.h"

#include <algorithm>

#include "server/base/proto_time.h"
#include "server/resolve/attention.h"

namespace erun::status::notify {
namespace {

using Item = Outbox::Item;

// Any end may: a quit becomes a crash, with no new event, when its exit status
// arrives.
bool MayMatter(const v1::Event& event) {
  if (event.has_session()) {
    v1::SessionOverview confirmed = event.session();
    confirmed.clear_stale();
    return NeedsYou(confirmed) || HasEnded(confirmed);
  }
  return event.silent() || event.state() == v1::LIFECYCLE_STATE_DEPLOY_FAILED;
}

bool Ends(const v1::Event& later, const v1::Event& cause) {
  if (later.has_session() != cause.has_session() ||
      later.environment() != cause.environment() ||
      later.tenant() != cause.tenant()) {
    return false;
  }
  if (cause.has_session()) {
    return later.session().status().session_id() ==
           cause.session().status().session_id();
  }
  // A deploy that cannot be seen has not been seen to recover.
  return cause.silent() || (later.state() != v1::LIFECYCLE_STATE_UNKNOWN &&
                            later.state() != cause.state());
}

template <typename Predicate>
void RemoveIf(Outbox& outbox, Predicate doomed) {
  auto& items = *outbox.mutable_items();
  items.erase(std::remove_if(items.begin(), items.end(), doomed), items.end());
}

auto Earliest(const Outbox& outbox) {
  return std::min_element(outbox.items().begin(), outbox.items().end(),
                          [](const Item& a, const Item& b) {
                            return ToTime(a.due()) < ToTime(b.due());
                          });
}

}  // namespace

int Absorb(const EventPage& page, absl::Duration after, absl::Time now,
           Outbox& outbox) {
  outbox.set_cursor(page.cursor);
  if (page.entries.empty()) return 0;
  for (const EventPage::Entry& entry : page.entries) {
    RemoveIf(outbox,
             [&](const Item& item) { return Ends(entry.event, item.event()); });
    if (!MayMatter(entry.event)) continue;
    Item& item = *outbox.add_items();
    *item.mutable_event() = entry.event;
    // The store's clock may be ahead of ours.
    const absl::Time logged_at = std::min(entry.logged_at, now);
    SetTime(logged_at, item.mutable_logged_at());
    SetTime(logged_at + after, item.mutable_due());
  }
  int dropped = outbox.items_size();
  for (size_t bytes = 0; dropped > 0; --dropped) {
    bytes += outbox.items(dropped - 1).ByteSizeLong();
    if (bytes > kMaxOutboxBytes) break;
  }
  outbox.mutable_items()->DeleteSubrange(0, dropped);
  return dropped;
}

int Expire(absl::Time before, Outbox& outbox) {
  int failed = 0;
  RemoveIf(outbox, [&](const Item& item) {
    const bool old = ToTime(item.logged_at()) < before;
    if (old && item.failed()) ++failed;
    return old;
  });
  return failed;
}

absl::Time NextDue(const Outbox& outbox) {
  if (outbox.items().empty()) return absl::InfiniteFuture();
  return std::max(ToTime(Earliest(outbox)->due()),
                  ToTime(outbox.paused_until()));
}

std::optional<int> DueItem(const Outbox& outbox, absl::Time now) {
  if (NextDue(outbox) > now) return std::nullopt;
  return static_cast<int>(Earliest(outbox) - outbox.items().begin());
}

void Postpone(Item& item, absl::Time now) {
  const absl::Duration delay = std::min(
      absl::Seconds(1 << std::min(item.delays(), 7)), absl::Minutes(2));
  SetTime(now + delay, item.mutable_due());
  item.set_delays(item.delays() + 1);
}

}  // namespace erun::status::notify
