#include "server/files/file_watcher.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

namespace erun::status {

FileWatcher::FileWatcher(bool use_inotify)
    : inotify_(use_inotify ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1) {}

FileWatcher::~FileWatcher() {
  if (thread_.joinable()) {
    eventfd_write(stop_, 1);
    thread_.join();
    close(stop_);
  }
  if (inotify_ >= 0) close(inotify_);
}

void FileWatcher::Drain() {
  if (inotify_ < 0) return;
  // The lock covers the read: an event that another thread has taken must be
  // applied before this one goes on.
  const std::lock_guard lock(mutex_);
  bool changed = false;
  alignas(inotify_event) char buffer[4096];
  for (ssize_t size = 0; (size = read(inotify_, buffer, sizeof buffer)) > 0;) {
    for (const char* next = buffer; next < buffer + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(next);
      changed |= Dispatch(event->wd, event->len > 0 ? event->name : "");
      next += sizeof *event + event->len;
    }
  }
  if (changed && changed_) changed_();
}

void FileWatcher::OnChange(std::function<void()> changed) {
  const std::lock_guard lock(mutex_);
  changed_ = std::move(changed);
  if (inotify_ < 0) return;
  stop_ = eventfd(0, EFD_CLOEXEC);
  thread_ = std::thread([this] {
    pollfd ready[] = {{stop_, POLLIN}, {inotify_, POLLIN}};
    while (poll(ready, 2, -1) < 0 || ready[0].revents == 0) Drain();
  });
}

int FileWatcher::Watch(const std::string& path, uint32_t events,
                       std::string_view name, Flag* stale) {
  const std::lock_guard lock(mutex_);
  const int descriptor =
      inotify_add_watch(inotify_, path.c_str(), events | IN_MASK_ADD);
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
      inotify_rm_watch(inotify_, interest.first);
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
