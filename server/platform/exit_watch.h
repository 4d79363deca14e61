#ifndef SERVER_PLATFORM_EXIT_WATCH_H_
#define SERVER_PLATFORM_EXIT_WATCH_H_

#include <cstdint>
#include <map>

#include "server/base/file.h"

namespace erun::status {

// Tells whether any of some processes has ended, in one call that reads no file
// and does not block.
class ExitWatch {
 public:
  ExitWatch() = default;
  ExitWatch(const ExitWatch&) = delete;
  ~ExitWatch();

  // Returns false if it cannot watch this process: it is gone, the kernel is
  // older than 5.3, or watches already hold their share of the descriptors.
  bool Add(int64_t pid);

  // A zombie has ended. Thread-safe, once all are added.
  bool AnyEnded() const;

 private:
  Descriptor ends_;
  std::map<int64_t, Descriptor> processes_;
};

}  // namespace erun::status

#endif  // SERVER_PLATFORM_EXIT_WATCH_H_
