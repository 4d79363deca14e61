#include "server/agents/reaper.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/clock.h"
#include "server/agents/live_sessions.h"
#include "server/agents/tracker.h"
#include "server/base/attempt.h"
#include "server/base/log.h"
#include "server/files/file_watcher.h"
#include "server/home/paths.h"
#include "server/home/session_removal.h"
#include "server/store/session_scan.h"

namespace erun::status::agents {
namespace {

constexpr std::chrono::milliseconds kInterval(500);

// A session that is locked for longer can wait for the next look.
constexpr std::chrono::milliseconds kPatience(50);

// Follows one environment. A sweep reads only the records that changed, and
// looks once at each live process and its own file.
class Sweeper {
 public:
  Sweeper(const Target& target, FileWatcher& watcher,
          const ReaperOptions& options)
      : options_(options),
        tracker_(target, {.patience = kPatience}),
        scan_(watcher, tracker_.files()),
        live_(tracker_, options.is_server) {}

  // `is_first` says that what it finds is from before the reaper started.
  void Sweep(bool is_first, const std::stop_token& stop) {
    absl::Status status =
        scan_.ForEachChange([&](const SessionScan::Change& change) {
          live_.Update(change.id, change.record);
          if (options_.is_server) Note(change.id, change.record, is_first);
        });
    std::string failure = live_.Check(stop);
    status.Update(Attempt([&] { RemoveOld(stop); }));
    if (failure.empty()) failure = status.message();
    if (options_.is_server && !failure.empty() && failure != last_failure_) {
      LogWarning("cannot update an agent's session: " + failure);
    }
    last_failure_ = failure;
  }

 private:
  void Note(const std::string& id, const std::optional<SessionRecord>& record,
            bool is_first) {
    ended_.erase(id);
    if (!record) return;
    if (options_.keep_ended != absl::InfiniteDuration() && record->IsOver()) {
      ended_[id] = EndingOf(*record).at;
    }
    // It fails only where a writer of ours has the session, or none can write.
    if (record->untracked && !is_first) {
      Attempt([&] { tracker_.Adopt(id); }).IgnoreError();
    }
  }

  void RemoveOld(const std::stop_token& stop) const {
    const Instant cutoff = ToInstant(absl::Now() - options_.keep_ended);
    bool removed = false;
    for (const auto& [id, at] : ended_) {
      if (at < cutoff && !stop.stop_requested()) {
        removed |= Evict(tracker_.files(), {at, id});
      }
    }
    if (removed) RemoveFolderIfEmpty(tracker_.files());
  }

  const ReaperOptions& options_;
  const Tracker tracker_;
  SessionScan scan_;
  LiveSessions live_;
  std::map<std::string, Instant> ended_;
  std::string last_failure_;
};

// With no home there are none, and every read of a session says why.
std::vector<Target> VisibleTargets(const Visibility& visibility) {
  std::vector<Target> targets =
      Attempt([] { return ActivityTargets(); }).value_or(std::vector<Target>());
  std::erase_if(
      targets, [&](const Target& target) { return !visibility.Shows(target); });
  return targets;
}

// Returns false if it was asked to stop.
bool Pause(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, kInterval,
                                         [] { return false; });
  return !stop.stop_requested();
}

void Run(const std::stop_token& stop, const ReaperOptions& options) {
  // Most commands end before a second look is due.
  if (!options.is_server && !Pause(stop)) return;
  FileWatcher watcher(options.use_inotify);
  std::map<Target, Sweeper> sweepers;
  bool is_first = true;
  do {
    watcher.Drain();
    std::map<Target, Sweeper> current;
    for (const Target& target : VisibleTargets(options.visibility)) {
      current.insert(sweepers.extract(target));
      current.try_emplace(target, target, watcher, options)
          .first->second.Sweep(is_first, stop);
    }
    sweepers = std::move(current);
    is_first = false;
  } while (Pause(stop));
}

}  // namespace

void ReapOnce(const Visibility& visibility) {
  for (const Target& target : VisibleTargets(visibility)) {
    Attempt([&] {
      const Tracker tracker(target, {.patience = kPatience});
      LiveSessions live(tracker, /*is_server=*/false);
      for (const std::string& id : tracker.files().Ids()) {
        live.Update(id, tracker.files().ReadOrSkip(id));
      }
      live.Check();
    }).IgnoreError();
  }
}

Reaper::Reaper(ReaperOptions options) {
  if (!options.is_server) ReapOnce(options.visibility);
  thread_ = std::jthread(Run, std::move(options));
}

}  // namespace erun::status::agents
