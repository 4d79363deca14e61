#include "server/base/pool.h"

#include <mutex>
#include <utility>

#include "server/base/errors.h"

namespace erun::status {

void Pool::Post(Done task) {
  std::unique_lock lock(mutex_);
  if (stopped_) {
    lock.unlock();
    task(Error(ErrorCode::kUnavailable, "the server is stopping"));
  } else if (queue_.size() >= max_queued_) {
    lock.unlock();
    task(Error(ErrorCode::kLimitExceeded, "too many requests are waiting"));
  } else {
    queue_.push_back(std::move(task));
    if (queue_.size() > idle_ && threads_.size() < max_threads_) {
      threads_.emplace_back([this] { Work(); });
    }
    lock.unlock();
    wake_.notify_one();
  }
}

void Pool::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  std::vector<std::thread> threads = std::exchange(threads_, {});
  lock.unlock();
  wake_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void Pool::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait(lock, [this] { return stopped_ || !queue_.empty(); });
    --idle_;
    if (queue_.empty()) return;
    Done task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task(absl::OkStatus());
    task = nullptr;  // What it holds is released outside the lock.
    lock.lock();
  }
}

}  // namespace erun::status
