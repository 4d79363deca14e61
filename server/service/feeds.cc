#include "server/service/feeds.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <set>
#include <utility>

#include "absl/time/clock.h"
#include "server/base/errors.h"
#include "server/service/changes.h"

namespace erun::status {
namespace {

// For states that change with the clock, and files that inotify cannot watch.
constexpr std::chrono::seconds kTick(1);
// Between surveys, so that a burst of writes shares one.
constexpr std::chrono::milliseconds kPause(2);
constexpr absl::Duration kHeartbeat = absl::Seconds(15);
// How long readers are kept, without heartbeats, while surveys fail.
constexpr absl::Duration kPatience = absl::Seconds(30);
constexpr size_t kLogFrames = 128;

}  // namespace

struct Feeds::Feed {
  uint64_t log_end() const { return log_start + log.size(); }

  void Append(std::shared_ptr<const Frame> frame, absl::Time now) {
    log.push_back(std::move(frame));
    last_frame = now;
    if (log.size() <= kLogFrames) return;
    log.pop_front();
    ++log_start;
  }

  std::set<Reader*> readers;
  std::deque<std::shared_ptr<const Frame>> log;
  uint64_t log_start = 0;
  uint64_t surveys = 0;  // How many have begun.
  bool due = false;

  // Only the thread touches these.
  std::vector<Glance> last_survey;
  absl::Time last_success = absl::InfinitePast();
  absl::Time last_frame = absl::Now();
};

class Feeds::Reader : public Stream {
 public:
  // The caller holds the lock, for all but the destructor and Next().
  Reader(Feeds& feeds, Feed& feed, absl::Time expires,
         std::function<void()> wake)
      : feeds_(feeds), feed_(feed), expires_(expires), wake_(std::move(wake)) {
    feed_.readers.insert(this);
    AskForSnapshot();
  }

  ~Reader() override {
    const std::lock_guard lock(feeds_.mutex_);
    feed_.readers.erase(this);
  }

  absl::StatusOr<std::shared_ptr<const Frame>> Next() override {
    const absl::Time now = absl::Now();
    const std::lock_guard lock(feeds_.mutex_);
    if (absl::Status end = End(now); !end.ok()) return end;
    if (snapshot_ != nullptr) {
      std::shared_ptr<const Frame> frame = (*snapshot_)[snapshot_position_++];
      if (snapshot_position_ == snapshot_->size()) snapshot_ = nullptr;
      return frame;
    }
    if (!wants_snapshot() && position_ < feed_.log_start) AskForSnapshot();
    if (HasNews()) return feed_.log[position_++ - feed_.log_start];
    asleep_ = true;
    return nullptr;
  }

  bool wants_snapshot() const { return wants_survey_ != 0; }

  // Whether the survey that has just ended began after this reader asked.
  bool served_by_last_survey() const {
    return wants_snapshot() && wants_survey_ <= feed_.surveys;
  }

  void Start(std::shared_ptr<const Frames> snapshot) {
    snapshot_ = std::move(snapshot);
    snapshot_position_ = 0;
    position_ = feed_.log_end();
    wants_survey_ = 0;
  }

  void Fail(const absl::Status& error) { error_.Update(error); }

  void WakeIfNeeded(absl::Time now) {
    if (asleep_ && (snapshot_ != nullptr || HasNews() || !End(now).ok())) {
      asleep_ = false;
      wake_();
    }
  }

 private:
  bool HasNews() const {
    return !wants_snapshot() && position_ < feed_.log_end();
  }

  absl::Status End(absl::Time now) const {
    if (now >= expires_) {
      return Error(ErrorCode::kUnauthenticated, "the token has expired");
    }
    if (feeds_.stopped_) {
      return Error(ErrorCode::kUnavailable, "the server is stopping");
    }
    return error_;
  }

  void AskForSnapshot() {
    wants_survey_ = feed_.surveys + 1;
    feeds_.MarkDue(feed_);
  }

  Feeds& feeds_;
  Feed& feed_;
  const absl::Time expires_;
  const std::function<void()> wake_;
  uint64_t wants_survey_ = 0;  // The first survey that will do; 0 for none.
  std::shared_ptr<const Frames> snapshot_;
  size_t snapshot_position_ = 0;
  uint64_t position_ = 0;  // In the log, once the snapshot is sent.
  bool asleep_ = false;
  absl::Status error_;
};

Feeds::Feeds(Survey survey) : survey_(std::move(survey)) {}

Feeds::~Feeds() { Stop(); }

std::unique_ptr<Stream> Feeds::Open(const Visibility& visibility,
                                    absl::Time expires,
                                    std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  if (!stopped_ && !thread_.joinable()) {
    thread_ = std::thread([this] { Run(); });
  }
  std::unique_ptr<Feed>& feed = feeds_[visibility];
  if (feed == nullptr) feed = std::make_unique<Feed>();
  return std::make_unique<Reader>(*this, *feed, expires, std::move(wake));
}

void Feeds::Changed(std::string_view tenant) {
  const std::lock_guard lock(mutex_);
  for (auto& [visibility, feed] : feeds_) {
    if (tenant.empty() || visibility.ShowsTenant(tenant)) MarkDue(*feed);
  }
}

void Feeds::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  for (auto& [visibility, feed] : feeds_) {
    for (Reader* reader : feed->readers) reader->WakeIfNeeded(absl::Now());
  }
  std::thread thread = std::move(thread_);
  lock.unlock();
  due_.notify_one();
  if (thread.joinable()) thread.join();
}

void Feeds::MarkDue(Feed& feed) {
  feed.due = true;
  if (!std::exchange(any_due_, true)) due_.notify_one();
}

void Feeds::Run() {
  std::unique_lock lock(mutex_);
  auto next_tick = std::chrono::steady_clock::now() + kTick;
  while (!stopped_) {
    due_.wait_until(lock, next_tick, [this] { return any_due_ || stopped_; });
    any_due_ = false;
    const auto now = std::chrono::steady_clock::now();
    const bool tick = now >= next_tick;
    if (tick) next_tick = now + kTick;

    // Only this thread erases, so a feed survives the unlocking in Refresh().
    std::erase_if(feeds_,
                  [](auto& entry) { return entry.second->readers.empty(); });
    for (auto& [visibility, feed] : feeds_) {
      if (!stopped_ && (tick || feed->due)) Refresh(visibility, *feed, lock);
    }
    due_.wait_for(lock, kPause, [this] { return stopped_; });
  }
}

void Feeds::Refresh(const Visibility& visibility, Feed& feed,
                    std::unique_lock<std::mutex>& lock) {
  feed.due = false;
  ++feed.surveys;
  const bool wants_snapshot =
      std::ranges::any_of(feed.readers, &Reader::wants_snapshot);

  lock.unlock();
  absl::StatusOr<std::vector<Glance>> survey = survey_(visibility);
  const absl::Time now = absl::Now();
  Frames changes;
  std::shared_ptr<const Frames> snapshot;
  if (survey.ok()) {
    if (feed.last_success != absl::InfinitePast()) {
      changes = Changes(feed.last_survey, *survey, now);
    }
    if (wants_snapshot) {
      snapshot = std::make_shared<Frames>(Snapshot(*survey, now));
    }
    if (changes.empty() && now - feed.last_frame >= kHeartbeat) {
      changes.push_back(Heartbeat(now));
    }
    feed.last_survey = std::move(*survey);
    feed.last_success = now;
  }
  lock.lock();

  for (auto& frame : changes) feed.Append(std::move(frame), now);
  for (Reader* reader : feed.readers) {
    if (survey.ok()) {
      if (reader->served_by_last_survey()) reader->Start(snapshot);
    } else if (reader->served_by_last_survey() ||
               (!reader->wants_snapshot() &&
                now - feed.last_success > kPatience)) {
      reader->Fail(survey.status());
    }
    reader->WakeIfNeeded(now);
  }
}

}  // namespace erun::status
