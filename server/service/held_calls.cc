#include "server/service/held_calls.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

absl::Status Stopping() {
  return Error(ErrorCode::kUnavailable, "the server is stopping");
}

}  // namespace

// A call is in just one place: ready, asleep, being advanced, or looking.
struct HeldCalls::Held {
  const Call& call;
  std::unique_ptr<Search> search;
  Done done;
  Clock::time_point end;
  absl::Status status_at_end;
  Clock::time_point next_period;
  absl::StatusOr<Search::Found> found = Search::Found::kUnfinished;
  std::stop_token gone;
  std::optional<std::stop_callback<std::function<void()>>> on_gone;

  // Guarded by `mutex_`.
  decltype(calls_)::iterator place;
  Clock::time_point alarm;  // Its key in `asleep_`.
  bool woken = false;       // Since its last look began.
};

HeldCalls::HeldCalls() = default;

HeldCalls::~HeldCalls() {
  Stop();
  Join();
}

void HeldCalls::Start(const Call& call, std::string tenant,
                      absl::Duration length, std::unique_ptr<Search> search,
                      Done done) {
  auto held = std::make_unique<Held>(call, std::move(search), std::move(done));
  const auto end_by = [&, now = absl::Now()](absl::Time limit, ErrorCode code,
                                             std::string_view why) {
    if (length == absl::ZeroDuration() || limit - now >= length) return;
    length = limit - now;
    held->status_at_end = Error(code, why);
  };
  end_by(call.deadline, ErrorCode::kDeadlineExceeded, "the deadline passed");
  end_by(call.caller.expires, ErrorCode::kUnauthenticated,
         "the token has expired");
  held->end = Clock::now() + absl::ToChronoNanoseconds(length);
  held->next_period = Clock::now() + kLookPeriod;
  {
    const absl::MutexLock lock(mutex_);
    if (!stopped_) {
      if (!thread_.joinable()) thread_ = std::thread([this] { Run(); });
      const auto place = calls_.emplace(std::move(tenant), std::move(held));
      place->second->place = place;
      ready_.push_back(place->second.get());
      return;
    }
  }
  held->done(Stopping());
}

void HeldCalls::Wake(std::string_view tenant) {
  const absl::MutexLock lock(mutex_);
  const auto wake = [this](auto range) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (auto each = range.first; each != range.second; ++each) {
      Wake(*each->second);
    }
  };
  if (tenant.empty()) return wake(std::pair(calls_.begin(), calls_.end()));
  wake(calls_.equal_range(tenant));
  wake(calls_.equal_range(""));
}

void HeldCalls::Wake(Held& held) {
  held.woken = true;
  if (asleep_.erase({held.alarm, &held}) > 0) ready_.push_back(&held);
}

void HeldCalls::Stop() {
  const absl::MutexLock lock(mutex_);
  stopped_ = true;
  for (auto& [tenant, held] : calls_) Wake(*held);
}

void HeldCalls::Join() {
  std::thread thread;
  {
    const absl::MutexLock lock(mutex_);
    thread.swap(thread_);
  }
  if (thread.joinable()) thread.join();
}

void HeldCalls::Run() {
  while (true) {
    std::vector<Held*> ready;
    {
      const absl::MutexLock lock(mutex_);
      // Only this thread puts a call to sleep, so no earlier alarm can come.
      mutex_.AwaitWithTimeout(
          absl::Condition(this, &HeldCalls::HasWork),
          asleep_.empty()
              ? absl::InfiniteDuration()
              : absl::FromChrono(asleep_.begin()->first - Clock::now()));
      if (stopped_ && calls_.empty()) return;
      while (!asleep_.empty() && asleep_.begin()->first <= Clock::now()) {
        Wake(*asleep_.begin()->second);
      }
      ready.swap(ready_);
    }
    for (Held* held : ready) Advance(*held);
  }
}

void HeldCalls::Advance(Held& held) {
  if (!held.found.ok() || *held.found == Search::Found::kAnswer) {
    return Finish(held, held.found.status());
  }
  if (*held.found == Search::Found::kUnfinished) return Look(held);
  if (Clock::now() >= held.end) return Finish(held, held.status_at_end);
  if (!held.on_gone) {
    absl::StatusOr<std::stop_token> gone = held.call.hold();
    if (!gone.ok()) return Finish(held, gone.status());
    held.gone = *std::move(gone);
    held.on_gone.emplace(held.gone, [this, &held] {
      const absl::MutexLock lock(mutex_);
      Wake(held);
    });
  }
  if (held.gone.stop_requested()) return Finish(held, absl::OkStatus());
  bool stopped = false;
  {
    const absl::MutexLock lock(mutex_);
    stopped = stopped_;
    if (!stopped && !held.woken) {
      held.alarm = std::min(held.end, held.next_period);
      asleep_.emplace(held.alarm, &held);
      return;
    }
  }
  if (stopped) return Finish(held, Stopping());
  Look(held);
}

void HeldCalls::Look(Held& held) {
  const Search::Prompt prompt = {.periodic = Clock::now() >= held.next_period,
                                 .wake = [this, &held] {
                                   const absl::MutexLock lock(mutex_);
                                   Wake(held);
                                 }};
  if (prompt.periodic) held.next_period = Clock::now() + kLookPeriod;
  {
    const absl::MutexLock lock(mutex_);
    held.woken = false;
  }
  held.search->Look(prompt, [this, &held](absl::StatusOr<Search::Found> found) {
    const absl::MutexLock lock(mutex_);
    held.found = std::move(found);
    ready_.push_back(&held);
  });
}

void HeldCalls::Finish(Held& held, absl::Status status) {
  // Each waits for a wake of its own, which takes the lock.
  held.on_gone.reset();
  held.search = nullptr;
  Done done = std::move(held.done);
  {
    const absl::MutexLock lock(mutex_);
    calls_.erase(held.place);
  }
  done(std::move(status));
}

}  // namespace erun::status
