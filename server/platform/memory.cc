#include "server/platform/memory.h"

#include <malloc.h>

#include <ctime>

namespace erun::status {

MemoryTrimmer::MemoryTrimmer() {
  // Left alone these grow with the largest block, until each thread's heap may
  // keep 64 MiB at its top, where malloc_trim() does not reach.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

void MemoryTrimmer::Trim() {
  // A trim walks all that is free, and little is freed in so little time.
  if (std::clock() - cpu_at_last_trim_ < CLOCKS_PER_SEC / 200) return;
  malloc_trim(0);
  cpu_at_last_trim_ = std::clock();
}

}  // namespace erun::status
