#ifndef SERVER_PLATFORM_INOTIFY_H_
#define SERVER_PLATFORM_INOTIFY_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "server/base/file.h"

namespace erun::status {

// The kernel's reports of changes to files.
class Inotify {
 public:
  enum Changes : uint8_t {
    kEntries,  // The thing itself, or one of a folder's entries, comes or goes.
    kContents,  // Those, and writes too.
  };

  // Is told a watch and, for a folder, the entry that changed. A negative watch
  // means that reports were lost, so anything may have changed.
  using OnChange = std::function<void(int watch, std::string_view name)>;

  explicit Inotify(bool wanted);

  // False if it was not wanted, or the kernel has none to give.
  explicit operator bool() const { return static_cast<bool>(reports_); }

  // Returns the watch, which is the same for the same file, or -1 and errno.
  int Watch(const std::string& path, Changes changes) const;
  void Unwatch(int watch) const;

  // Passes on every report so far. Does not block.
  void Read(const OnChange& on_change) const;

  // Blocks until there is a report. Returns false once StopWaiting() is called.
  bool Wait() const;
  void StopWaiting() const;

 private:
  Descriptor reports_;
  Descriptor stop_;
};

}  // namespace erun::status

#endif  // SERVER_PLATFORM_INOTIFY_H_
