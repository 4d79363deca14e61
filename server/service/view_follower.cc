#include "server/service/view_follower.h"

#include <chrono>
#include <memory>
#include <utility>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/base/await.h"

namespace erun::status {

ViewFollower::ViewFollower(
    absl::FunctionRef<std::unique_ptr<ViewSource>(ViewSource::Options)> follow,
    Visibility visibility, bool runs_commands, OnView on_view)
    : on_view_(std::move(on_view)),
      source_(follow({std::move(visibility), runs_commands,
                      [this] {
                        const absl::MutexLock lock(mutex_);
                        due_ = true;
                      }})),
      thread_([this] { Run(); }) {}

ViewFollower::~ViewFollower() {
  {
    const absl::MutexLock lock(mutex_);
    due_ = stopped_ = true;
  }
  thread_.join();
}

void ViewFollower::Run() {
  using Occasion = ViewSource::Occasion;
  using std::chrono::steady_clock;
  Occasion occasion = Occasion::kStart;
  steady_clock::time_point next_tick;
  while (true) {
    if (occasion != Occasion::kChange) {
      next_tick = steady_clock::now() + ViewSource::kTickPeriod;
    }
    const absl::StatusOr<View> view = Await<View>(
        [&](auto done) { source_->Read(occasion, std::move(done)); });
    if (view.ok()) on_view_(*view);
    absl::SleepFor(absl::FromChrono(ViewSource::kPause));

    const absl::MutexLock lock(mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&due_),
                            absl::FromChrono(next_tick - steady_clock::now()));
    if (stopped_) return;
    due_ = false;
    occasion =
        steady_clock::now() < next_tick ? Occasion::kChange : Occasion::kTick;
  }
}

}  // namespace erun::status
