#include "server/service/feeds.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "absl/time/clock.h"

namespace erun::status {

Feeds::Feeds(Follow follow) : follow_(std::move(follow)) {}

Feeds::~Feeds() { Stop(); }

std::unique_ptr<Stream> Feeds::Open(const Visibility& visibility,
                                    absl::Time expires,
                                    std::function<void()> wake) {
  const absl::MutexLock lock(mutex_);
  std::unique_ptr<Entry>& entry = entries_[visibility];
  if (entry == nullptr) entry = std::make_unique<Entry>(visibility);
  if (stopped_) {
    entry->feed.Stop();
  } else if (!thread_.joinable()) {
    thread_ = std::thread([this] { Run(); });
  }
  MarkDue(*entry, Occasion::kStart);
  return entry->feed.Open(expires, std::move(wake));
}

void Feeds::Stop() {
  std::thread thread;
  {
    const absl::MutexLock lock(mutex_);
    stopped_ = true;
    for (auto& [visibility, entry] : entries_) entry->feed.Stop();
    thread.swap(thread_);
  }
  if (thread.joinable()) thread.join();
}

void Feeds::MarkDue(Entry& entry, Occasion occasion) {
  if (!entry.due && !entry.reading) ready_.push_back(&entry);
  entry.due = std::max(entry.due.value_or(occasion), occasion);
}

void Feeds::Run() {
  using std::chrono::steady_clock;
  auto next_tick = steady_clock::now() + ViewSource::kTickPeriod;
  while (true) {
    std::vector<Entry*> ready;
    {
      const absl::MutexLock lock(mutex_);
      mutex_.AwaitWithTimeout(
          absl::Condition(this, &Feeds::HasWork),
          absl::FromChrono(next_tick - steady_clock::now()));
      if (stopped_) return;
      ready.swap(ready_);
    }
    for (Entry* entry : ready) StartRead(*entry);
    if (steady_clock::now() >= next_tick) {
      next_tick = steady_clock::now() + ViewSource::kTickPeriod;
      Tick();
    }
    absl::SleepFor(absl::FromChrono(ViewSource::kPause));
  }
}

void Feeds::Tick() {
  std::vector<std::unique_ptr<Entry>> unread;
  std::vector<Entry*> others;
  {
    const absl::MutexLock lock(mutex_);
    for (auto& [visibility, entry] : entries_) {
      if (entry->feed.HasReaders()) {
        MarkDue(*entry, Occasion::kTick);
        others.push_back(entry.get());
      } else if (!entry->reading) {
        std::erase(ready_, entry.get());
        entry->reading = true;  // So that no change makes it ready again.
        unread.push_back(std::move(entry));
      }
    }
    std::erase_if(entries_, [](const auto& each) { return !each.second; });
  }
  for (Entry* entry : others) entry->feed.Tick();
}

void Feeds::StartRead(Entry& entry) {
  if (entry.source == nullptr) {
    const auto changed = [this, &entry] {
      const absl::MutexLock lock(mutex_);
      MarkDue(entry, Occasion::kChange);
    };
    entry.source =
        follow_({.visibility = entry.visibility, .changed = changed});
  }
  Occasion occasion = Occasion::kChange;
  {
    const absl::MutexLock lock(mutex_);
    occasion = std::exchange(entry.due, std::nullopt).value_or(occasion);
    // Or a feed of constant changes might be in a read at every Tick().
    if (!entry.feed.HasReaders()) return;
    entry.reading = true;
    if (occasion == Occasion::kStart) entry.feed.AdmitNewReaders();
  }
  entry.source->Read(occasion,
                     [this, &entry](const absl::StatusOr<View>& view) {
                       entry.feed.Publish(view);
                       const absl::MutexLock lock(mutex_);
                       entry.reading = false;
                       if (entry.due) ready_.push_back(&entry);
                     });
}

}  // namespace erun::status
