// Defines Feed, which fans out the changes of the overview to the clients of
// the Watch RPC. A view is a snapshot of the overview, and a frame is one
// message of the stream.
#ifndef SERVER_SERVICE_FEED_H_
#define SERVER_SERVICE_FEED_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>

#include "absl/base/thread_annotations.h"
#include "absl/container/btree_set.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/scheduler.h"
#include "server/service/stream.h"
#include "server/service/view.h"

namespace erun::status {

// Sends the changes of one view to many readers. Each reader first gets a
// snapshot, at its own pace, and then frames from a short log that all share. A
// reader who falls too far behind gets a new snapshot. Thread-safe; it must
// outlive its streams.
class Feed {
 public:
  explicit Feed(const Scheduler& clock) : clock_(clock) {}

  // Fails once a reader's token has been revoked.
  using TokenCheck = std::function<absl::Status()>;

  // Opens a stream, which sends nothing until AdmitNewReaders() and Publish()
  // have been called. `wake` is called when the stream has something new. The
  // stream ends at `expires`, or at the first Tick() at which `check_token`
  // fails.
  std::unique_ptr<Stream> Open(absl::Time expires, std::function<void()> wake,
                               TokenCheck check_token = nullptr);

  // Marks the newly opened streams to start with the next Publish(), or to fail
  // with its error. Call it before reading the view, so that a new reader's
  // snapshot is never older than its request. Returns whether any stream was
  // new.
  bool AdmitNewReaders();

  // Sends the readers the changes in a newly read view, or handles the read's
  // error. Only one thread at a time may call this.
  void Publish(const absl::StatusOr<View>& view);

  // Ends the streams whose token has expired or was revoked, even while a read
  // hangs.
  void Tick();

  // Ends every open stream. Streams that are opened later end immediately.
  void Stop();

  bool HasReaders() const;

 private:
  class Reader;

  void Append(std::shared_ptr<const Frame> frame)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Wakes the readers that have a frame or an error to receive, and drops the
  // frames that every reader has received.
  void WakeReaders() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  uint64_t log_end() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return log_start_ + log_.size();
  }

  const Scheduler& clock_;
  mutable absl::Mutex mutex_;
  // All open readers. Publish() iterates over them for every change, and a
  // B-tree has fewer cache misses than std::set.
  absl::btree_set<Reader*> readers_ ABSL_GUARDED_BY(mutex_);
  // The readers that wait for AdmitNewReaders(), and those that then wait for
  // Publish(). They are in `readers_` too.
  absl::btree_set<Reader*> new_readers_ ABSL_GUARDED_BY(mutex_);
  absl::btree_set<Reader*> admitted_readers_ ABSL_GUARDED_BY(mutex_);
  // The view that a reader has after it has received the whole log.
  std::optional<View> view_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<const Frame>> log_ ABSL_GUARDED_BY(mutex_);
  uint64_t log_start_ ABSL_GUARDED_BY(mutex_) = 0;
  MonotonicTime last_frame_ ABSL_GUARDED_BY(mutex_) = clock_.Now();
  MonotonicTime last_success_ ABSL_GUARDED_BY(mutex_) = clock_.Now();
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_FEED_H_
