#include "server/uplink/agenda.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <thread>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace erun::status {
namespace {

// Enough for the heartbeats of 1,000 environments over a link of 150 ms.
constexpr size_t kMaxThreads = 16;

}  // namespace

Agenda::~Agenda() {
  Finish(absl::ZeroDuration());
  std::vector<std::thread> threads;
  {
    const absl::MutexLock lock(mutex_);
    threads.swap(threads_);
  }
  for (std::thread& thread : threads) thread.join();
}

void Agenda::Wake(const Job& job) {
  const absl::MutexLock lock(mutex_);
  if (stopped_) return;
  const auto [found, is_new] = entries_.try_emplace(job);
  Entry& entry = found->second;
  const Clock::time_point now = Clock::now();
  if (is_new || (entry.due > now && entry.wakeable)) {
    Queue(job, entry, now);
  } else if (!entry.due) {
    entry.woken = true;
  }
  if (threads_.size() < std::min(entries_.size(), kMaxThreads)) {
    threads_.emplace_back([this] { Work(); });
  }
}

void Agenda::Finish(absl::Duration limit) {
  const absl::MutexLock lock(mutex_);
  finishing_ = true;
  queued_.SignalAll();
  mutex_.AwaitWithTimeout(absl::Condition(this, &Agenda::IsEmpty), limit);
  stopped_ = true;
  queued_.SignalAll();
}

void Agenda::Queue(const Job& job, Entry& entry, Clock::time_point due) {
  if (entry.due) queue_.erase({*entry.due, job});
  entry.due = due;
  queue_.emplace(due, job);
  queued_.Signal();
}

void Agenda::Work() {
  const absl::MutexLock lock(mutex_);
  while (!stopped_) {
    const absl::Duration wait =
        queue_.empty() ? absl::InfiniteDuration()
                       : absl::FromChrono(queue_.begin()->first - Clock::now());
    if (queue_.empty() || (wait > absl::ZeroDuration() && !finishing_)) {
      queued_.WaitWithTimeout(&mutex_, wait);
      continue;
    }
    const Job job = queue_.extract(queue_.begin()).value().second;
    Entry& entry = entries_[job] = {};
    // Another thread must now mind the next job's time.
    if (!queue_.empty()) queued_.Signal();

    mutex_.unlock();
    const std::optional<Rest> rest = turn_(job);
    mutex_.lock();

    entry.wakeable = !rest || rest->wakeable;
    if (entry.woken && entry.wakeable) {
      Queue(job, entry, Clock::now());
    } else if (rest) {
      Queue(job, entry, Clock::now() + absl::ToChronoNanoseconds(rest->length));
    } else {
      entries_.erase(job);
    }
  }
}

}  // namespace erun::status
