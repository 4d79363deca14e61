#include "server/files/file_watcher.h"

#include <string>
#include <utility>

namespace erun::status {

FileWatcher::FileWatcher(bool use_inotify) : inotify_(use_inotify) {}

FileWatcher::~FileWatcher() {
  if (!thread_.joinable()) return;
  inotify_.StopWaiting();
  thread_.join();
}

void FileWatcher::Drain() {
  if (!inotify_) return;
  // The lock covers the read: an event that another thread has taken must be
  // applied before this one goes on.
  const std::lock_guard lock(mutex_);
  bool changed = false;
  inotify_.Read([&](int descriptor, std::string_view name) {
    changed |= Dispatch(descriptor, name);
  });
  if (changed && changed_) changed_();
}

void FileWatcher::OnChange(std::function<void()> changed) {
  const std::lock_guard lock(mutex_);
  changed_ = std::move(changed);
}

void FileWatcher::DrainInBackground() {
  const std::lock_guard lock(mutex_);
  if (!inotify_ || thread_.joinable()) return;
  thread_ = std::thread([this] {
    while (inotify_.Wait()) Drain();
  });
}

int FileWatcher::Watch(const std::string& path, Inotify::Changes changes,
                       std::string_view name, Flag* stale) {
  const std::lock_guard lock(mutex_);
  const int descriptor = inotify_.Watch(path, changes);
  if (descriptor >= 0) {
    interests_[{descriptor, std::string(name)}].insert(stale);
  }
  return descriptor;
}

void FileWatcher::Unwatch(const std::set<Interest>& interests, Flag* stale) {
  const std::lock_guard lock(mutex_);
  for (const Interest& interest : interests) {
    const auto found = interests_.find(interest);
    found->second.erase(stale);
    if (!found->second.empty()) continue;
    interests_.erase(found);
    const auto other = interests_.lower_bound({interest.first, ""});
    if (other == interests_.end() || other->first.first != interest.first) {
      inotify_.Unwatch(interest.first);
    }
  }
}

bool FileWatcher::Dispatch(int descriptor, std::string_view name) {
  bool changed = false;
  const auto mark = [&changed](auto first, auto last) {
    for (; first != last; ++first) {
      for (Flag* stale : first->second) changed |= !stale->exchange(true);
    }
  };
  if (descriptor < 0) {  // The queue overflowed, so anything may have changed.
    mark(interests_.begin(), interests_.end());
  } else if (name.empty()) {  // The watched thing itself.
    mark(interests_.lower_bound({descriptor, ""}),
         interests_.lower_bound({descriptor + 1, ""}));
  } else {
    for (const std::string_view key : {name, std::string_view()}) {
      const auto [first, last] =
          interests_.equal_range({descriptor, std::string(key)});
      mark(first, last);
    }
  }
  return changed;
}

}  // namespace erun::status
