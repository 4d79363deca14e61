#ifndef SERVER_FILES_FILE_WATCHER_H_
#define SERVER_FILES_FILE_WATCHER_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "server/platform/inotify.h"

namespace erun::status {

// One inotify instance, which marks snapshots stale. Thread-safe.
class FileWatcher {
 public:
  // Without inotify, by choice or not, snapshots check their files instead.
  explicit FileWatcher(bool use_inotify);
  ~FileWatcher();

  // Takes in every change made so far. Each request calls this first, since
  // waiting for a thread to notice would race.
  void Drain();

  // From now on drains without being asked too.
  void DrainInBackground();

  // Calls `changed` whenever a snapshot goes stale. It must not block or drain.
  void OnChange(std::function<void()> changed);

 private:
  friend class FileReader;
  using Flag = std::atomic<bool>;
  // A watch descriptor, and the entry of that folder that matters. An empty
  // name means the watched thing itself, and all of a folder's entries.
  using Interest = std::pair<int, std::string>;

  // Sets `stale` upon a change. Returns the watch descriptor, or -1 and errno.
  int Watch(const std::string& path, Inotify::Changes changes,
            std::string_view name, Flag* stale);
  void Unwatch(const std::set<Interest>& interests, Flag* stale);

  // Marks the snapshots that an event concerns. Returns whether any was fresh.
  bool Dispatch(int descriptor, std::string_view name);

  const Inotify inotify_;
  std::mutex mutex_;
  std::map<Interest, std::set<Flag*>> interests_;
  std::function<void()> changed_;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_FILES_FILE_WATCHER_H_
