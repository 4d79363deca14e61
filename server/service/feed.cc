// Fans out the overview's changes to Watch streams. Changes are appended to one
// bounded log of frames, and each reader keeps its own position in that log.
//
// A frame is one message of a stream. A view is the state of all environments
// and sessions at one time, and a snapshot is the frames that send a client a
// whole view.
#include "server/service/feed.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/base/errors.h"
#include "server/service/changes.h"

namespace erun::status {
namespace {

constexpr absl::Duration kHeartbeat = absl::Seconds(15);
// How long readers are kept, without heartbeats, while reads fail.
constexpr absl::Duration kFailureTimeout = absl::Seconds(30);
// A reader that stalls for this long during a snapshot must start again, so
// that it cannot keep an outdated view in memory.
constexpr absl::Duration kLongestStall = absl::Seconds(60);
constexpr size_t kLogFrames = 128;

}  // namespace

// One client's stream. It moves through the stages of `Stage` in order, and
// returns to kNeedsSnapshot if it stalls.
class Feed::Reader : public Stream {
 public:
  Reader(Feed& feed, absl::Time expires, std::function<void()> wake,
         TokenCheck check_token)
      : feed_(feed),
        expires_(expires),
        wake_(std::move(wake)),
        check_token_(std::move(check_token)) {
    const absl::MutexLock lock(feed_.mutex_);
    feed_.readers_.insert(this);
    feed_.new_readers_.insert(this);
  }

  ~Reader() override {
    const absl::MutexLock lock(feed_.mutex_);
    feed_.readers_.erase(this);
    feed_.new_readers_.erase(this);
    feed_.admitted_readers_.erase(this);
  }

  absl::StatusOr<std::shared_ptr<const Frame>> Next() override {
    const absl::Time now = feed_.clock_.WallTime();
    const absl::MutexLock lock(feed_.mutex_);
    if (absl::Status end = End(now); !end.ok()) return end;
    std::shared_ptr<const Frame> frame = Take();
    waiting_ = frame == nullptr;
    return frame;
  }

  // Only the feed calls the remaining public methods, with its mutex locked.

  void CheckToken() {
    feed_.mutex_.AssertHeld();
    if (check_token_) error_.Update(check_token_());
  }

  // Lets a new reader receive its snapshot. `first_read` is the status of the
  // view that was read for it, and an error there ends the reader's stream.
  void Start(const absl::Status& first_read) {
    feed_.mutex_.AssertHeld();
    stage_ = Stage::kNeedsSnapshot;
    error_.Update(first_read);
  }

  void FailIfStarted(const absl::Status& error) {
    feed_.mutex_.AssertHeld();
    if (stage_ != Stage::kNew) error_.Update(error);
  }

  // Wakes the reader if it is waiting and has something to receive. Returns the
  // position of the first frame in the log that the reader still needs.
  uint64_t WakeIfReady(absl::Time now, MonotonicTime steady_now) {
    feed_.mutex_.AssertHeld();
    const bool behind =
        stage_ == Stage::kFollowing && position_ < feed_.log_end();
    if (behind && catch_up_ &&
        steady_now - last_catch_up_frame_ > kLongestStall) {
      catch_up_.reset();
      stage_ = Stage::kNeedsSnapshot;
    }
    if (waiting_ &&
        (behind || stage_ == Stage::kNeedsSnapshot || !End(now).ok())) {
      waiting_ = false;
      wake_();
    }
    return behind && position_ >= feed_.log_start_ ? position_
                                                   : feed_.log_end();
  }

 private:
  // A reader is kNew until the view has been read for it. It then needs a
  // snapshot, after which it follows the shared log.
  enum class Stage : uint8_t { kNew, kNeedsSnapshot, kFollowing };

  // Returns this reader's next frame, or null if none is ready.
  std::shared_ptr<const Frame> Take()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(feed_.mutex_) {
    if (stage_ == Stage::kNew) return nullptr;
    while (true) {
      std::optional<View> copy;  // What the client has, where that is known.
      if (catch_up_) {
        last_catch_up_frame_ = feed_.clock_.Now();
        if (auto frame = catch_up_->Next()) return frame;
        copy = catch_up_->after();
        catch_up_.reset();
      }
      if (stage_ == Stage::kFollowing && position_ >= feed_.log_start_) {
        if (position_ == feed_.log_end()) return nullptr;
        return feed_.log_[position_++ - feed_.log_start_];
      }
      // The reader needs frames that the log does not have. If the log moved on
      // while a snapshot was being sent, send only the difference from that
      // snapshot, because a second snapshot would fall behind in the same way.
      catch_up_.emplace(copy, feed_.view_.value_or(View()));
      position_ = feed_.log_end();
      stage_ = Stage::kFollowing;
    }
  }

  // Returns the error that ends the stream, or OK if the stream goes on.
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
  const TokenCheck check_token_;
  Stage stage_ ABSL_GUARDED_BY(feed_.mutex_) = Stage::kNew;
  // The frames for this reader alone, which bring it up to `position_` in the
  // shared log.
  std::optional<Changes> catch_up_ ABSL_GUARDED_BY(feed_.mutex_);
  MonotonicTime last_catch_up_frame_ ABSL_GUARDED_BY(feed_.mutex_);
  uint64_t position_ ABSL_GUARDED_BY(feed_.mutex_) = 0;
  bool waiting_ ABSL_GUARDED_BY(feed_.mutex_) = false;
  absl::Status error_ ABSL_GUARDED_BY(feed_.mutex_);
};

std::unique_ptr<Stream> Feed::Open(absl::Time expires,
                                   std::function<void()> wake,
                                   TokenCheck check_token) {
  return std::make_unique<Reader>(*this, expires, std::move(wake),
                                  std::move(check_token));
}

bool Feed::AdmitNewReaders() {
  const absl::MutexLock lock(mutex_);
  const bool any = !new_readers_.empty();
  admitted_readers_.merge(new_readers_);
  return any;
}

// Appends the changes since the previous view to the log, or a heartbeat if it
// has long been quiet, and wakes the readers.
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

  const MonotonicTime now = clock_.Now();
  const absl::MutexLock lock(mutex_);
  if (view.ok()) {
    view_ = *view;
    last_success_ = now;
    for (auto& frame : frames) Append(std::move(frame));
    if (now - last_frame_ >= kHeartbeat) Append(Heartbeat());
  }
  for (Reader* reader : admitted_readers_) reader->Start(view.status());
  admitted_readers_.clear();
  if (now - last_success_ > kFailureTimeout) {
    for (Reader* reader : readers_) reader->FailIfStarted(view.status());
  }
  WakeReaders();
}

void Feed::Tick() {
  const absl::MutexLock lock(mutex_);
  for (Reader* reader : readers_) reader->CheckToken();
  WakeReaders();
}

void Feed::Stop() {
  const absl::MutexLock lock(mutex_);
  stopped_ = true;
  WakeReaders();
}

bool Feed::HasReaders() const {
  const absl::MutexLock lock(mutex_);
  return !readers_.empty();
}

void Feed::Append(std::shared_ptr<const Frame> frame) {
  log_.push_back(std::move(frame));
  last_frame_ = clock_.Now();
  if (log_.size() <= kLogFrames) return;
  log_.pop_front();
  ++log_start_;
}

// Wakes the readers that have something to receive, and drops the frames that
// no reader needs.
void Feed::WakeReaders() {
  const absl::Time now = clock_.WallTime();
  const MonotonicTime steady_now = clock_.Now();
  uint64_t needed = log_end();
  for (Reader* reader : readers_) {
    needed = std::min(needed, reader->WakeIfReady(now, steady_now));
  }
  for (; log_start_ < needed; ++log_start_) log_.pop_front();
}

}  // namespace erun::status
