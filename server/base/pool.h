#ifndef SERVER_BASE_POOL_H_
#define SERVER_BASE_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "server/base/callback.h"

namespace erun::status {

// Runs work that may block, so that network threads never do. Threads start as
// they are needed. Thread-safe.
class Pool {
 public:
  explicit Pool(size_t max_threads, size_t max_queued = 4096)
      : max_threads_(max_threads), max_queued_(max_queued) {}
  ~Pool() { Stop(); }

  // Runs `task` on a pool thread, with OK. If the pool is full or stopped, it
  // runs at once instead, with the error that it should pass on.
  void Post(Done task);

  // Finishes the tasks that were accepted, and refuses later ones.
  void Stop();

 private:
  void Work();

  const size_t max_threads_;
  const size_t max_queued_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Done> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopped_ = false;
};

}  // namespace erun::status

#endif  // SERVER_BASE_POOL_H_
