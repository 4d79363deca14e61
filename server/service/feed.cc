#include "server/service/feed.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "server/base/errors.h"
#include "server/service/changes.h"

namespace erun::status {
namespace {

constexpr std::chrono::seconds kHeartbeat(15);
// How long readers are kept, without heartbeats, while reads fail.
constexpr std::chrono::seconds kPatience(30);
// How long a reader who takes nothing may keep an outdated view in memory.
constexpr std::chrono::seconds kLongestStall(60);
constexpr size_t kLogFrames = 128;

}  // namespace

class Feed::Reader : public Stream {
 public:
  Reader(Feed& feed, absl::Time expires, std::function<void()> wake)
      : feed_(feed), expires_(expires), wake_(std::move(wake)) {
    const absl::MutexLock lock(feed_.mutex_);
    feed_.readers_.insert(this);
  }

  ~Reader() override {
    const absl::MutexLock lock(feed_.mutex_);
    feed_.readers_.erase(this);
  }

  absl::StatusOr<std::shared_ptr<const Frame>> Next() override {
    const absl::Time now = absl::Now();
    const absl::MutexLock lock(feed_.mutex_);
    if (absl::Status end = End(now); !end.ok()) return end;
    std::shared_ptr<const Frame> frame = Take();
    asleep_ = frame == nullptr;
    return frame;
  }

  // The feed calls the rest, under its lock.

  void Admit() {
    feed_.mutex_.AssertHeld();
    if (stage_ == Stage::kNew) stage_ = Stage::kAdmitted;
  }

  void NoteRead(const absl::Status& outcome, bool out_of_patience) {
    feed_.mutex_.AssertHeld();
    if (stage_ == Stage::kAdmitted) {
      stage_ = Stage::kNeedsSnapshot;
      error_.Update(outcome);
    } else if (stage_ != Stage::kNew && out_of_patience) {
      error_.Update(outcome);
    }
  }

  // Wakes it if need be. Returns the first frame of the log that it needs.
  uint64_t Attend(absl::Time now, Clock::time_point steady_now) {
    feed_.mutex_.AssertHeld();
    const bool behind =
        stage_ == Stage::kFollowing && position_ < feed_.log_end();
    if (behind && own_ && steady_now - last_own_frame_ > kLongestStall) {
      own_.reset();
      stage_ = Stage::kNeedsSnapshot;
    }
    if (asleep_ &&
        (behind || stage_ == Stage::kNeedsSnapshot || !End(now).ok())) {
      asleep_ = false;
      wake_();
    }
    return behind && position_ >= feed_.log_start_ ? position_
                                                   : feed_.log_end();
  }

 private:
  enum class Stage : uint8_t { kNew, kAdmitted, kNeedsSnapshot, kFollowing };

  std::shared_ptr<const Frame> Take()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(feed_.mutex_) {
    if (stage_ < Stage::kNeedsSnapshot) return nullptr;
    while (true) {
      std::optional<View> copy;  // What the client has, where that is known.
      if (own_) {
        last_own_frame_ = Clock::now();
        if (auto frame = own_->Next()) return frame;
        copy = own_->after();
        own_.reset();
      }
      if (stage_ == Stage::kFollowing && position_ >= feed_.log_start_) {
        if (position_ == feed_.log_end()) return nullptr;
        return feed_.log_[position_++ - feed_.log_start_];
      }
      // A snapshot that outlasted the log is followed by what changed, since
      // another snapshot would only outlast it again.
      own_.emplace(copy, feed_.view_.value_or(View()));
      position_ = feed_.log_end();
      stage_ = Stage::kFollowing;
    }
  }

  absl::Status End(absl::Time now) const
      ABSL_SHARED_LOCKS_REQUIRED(feed_.mutex_) {
    if (now >= expires_) {
      return Error(ErrorCode::kUnauthenticated, "the token has expired");
    }
    if (feed_.stopped_) {
      return Error(ErrorCode::kUnavailable, "the server is stopping");
    }
    return error_;
  }

  Feed& feed_;
  const absl::Time expires_;
  const std::function<void()> wake_;
  Stage stage_ ABSL_GUARDED_BY(feed_.mutex_) = Stage::kNew;
  // Frames for this reader alone, which take it to `position_` in the log.
  std::optional<Changes> own_ ABSL_GUARDED_BY(feed_.mutex_);
  Clock::time_point last_own_frame_ ABSL_GUARDED_BY(feed_.mutex_);
  uint64_t position_ ABSL_GUARDED_BY(feed_.mutex_) = 0;
  bool asleep_ ABSL_GUARDED_BY(feed_.mutex_) = false;
  absl::Status error_ ABSL_GUARDED_BY(feed_.mutex_);
};

std::unique_ptr<Stream> Feed::Open(absl::Time expires,
                                   std::function<void()> wake) {
  return std::make_unique<Reader>(*this, expires, std::move(wake));
}

void Feed::AdmitNewReaders() {
  const absl::MutexLock lock(mutex_);
  for (Reader* reader : readers_) reader->Admit();
}

void Feed::Publish(const absl::StatusOr<View>& view) {
  std::optional<View> before;  // Compared and freed outside the lock.
  {
    const absl::MutexLock lock(mutex_);
    before = view_;
  }
  std::vector<std::shared_ptr<const Frame>> frames;
  if (view.ok() && before) {
    Changes changes(before, *view);
    while (auto frame = changes.Next()) frames.push_back(std::move(frame));
  }

  const Clock::time_point now = Clock::now();
  const absl::MutexLock lock(mutex_);
  if (view.ok()) {
    view_ = *view;
    last_success_ = now;
    for (auto& frame : frames) Append(std::move(frame));
    if (now - last_frame_ >= kHeartbeat) Append(Heartbeat());
  }
  for (Reader* reader : readers_) {
    reader->NoteRead(view.status(), now - last_success_ > kPatience);
  }
  AttendReaders();
}

void Feed::Tick() {
  const absl::MutexLock lock(mutex_);
  AttendReaders();
}

void Feed::Stop() {
  const absl::MutexLock lock(mutex_);
  stopped_ = true;
  AttendReaders();
}

bool Feed::HasReaders() const {
  const absl::MutexLock lock(mutex_);
  return !readers_.empty();
}

void Feed::Append(std::shared_ptr<const Frame> frame) {
  log_.push_back(std::move(frame));
  last_frame_ = Clock::now();
  if (log_.size() <= kLogFrames) return;
  log_.pop_front();
  ++log_start_;
}

void Feed::AttendReaders() {
  const absl::Time now = absl::Now();
  const Clock::time_point steady_now = Clock::now();
  uint64_t needed = log_end();
  for (Reader* reader : readers_) {
    needed = std::min(needed, reader->Attend(now, steady_now));
  }
  for (; log_start_ < needed; ++log_start_) log_.pop_front();
}

}  // namespace erun::status
