#ifndef SERVER_PLATFORM_MEMORY_H_
#define SERVER_PLATFORM_MEMORY_H_

#include <ctime>

namespace erun::status {

// Gives freed memory back to the system, which glibc seldom does by itself.
class MemoryTrimmer {
 public:
  // Changes the allocator's settings, so make it before any thread starts.
  MemoryTrimmer();

  // Call it every few seconds. It costs nothing while the process is idle.
  void Trim();

 private:
  std::clock_t cpu_at_last_trim_ = 0;
};

}  // namespace erun::status

#endif  // SERVER_PLATFORM_MEMORY_H_
