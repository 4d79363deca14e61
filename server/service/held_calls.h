#ifndef SERVER_SERVICE_HELD_CALLS_H_
#define SERVER_SERVICE_HELD_CALLS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/callback.h"
#include "server/service/call.h"

namespace erun::status {

// Looks for the answer to one call, as often as it is asked to.
class Search {
 public:
  enum class Found : uint8_t {
    kAnswer,
    kNothing,     // The response says so, and serves if the time is up.
    kUnfinished,  // There is more to look through.
  };

  struct Prompt {
    bool periodic;  // The look is due to the clock, and not to a change.
    std::function<void()> wake;  // Asks for a look. It does not block.
  };

  // Waits for a `wake` that is running.
  virtual ~Search() = default;

  // Must not block. One look is in flight at a time.
  virtual void Look(const Prompt& prompt, Callback<Found> done) = 0;
};

// Holds calls until their searches find an answer, all on one thread.
// Thread-safe, and never blocks unless it says so.
class HeldCalls {
 public:
  // A call is also looked at this often, for a change that nothing announced.
  static constexpr std::chrono::seconds kLookPeriod{2};

  HeldCalls();
  ~HeldCalls();

  // Looks at least once. Completes with OK upon an answer, after `length`, or
  // when the client has gone. It is an error if the token expires or the server
  // stops first. `tenant` is empty if the call spans tenants.
  void Start(const Call& call, std::string tenant, absl::Duration length,
             std::unique_ptr<Search> search, Done done);

  // Has the calls that concern `tenant`, or all for "", look again.
  void Wake(std::string_view tenant);

  // Ends each call once its look is over, and refuses later ones.
  void Stop();

  // Blocks until the calls have ended. Call it after Stop().
  void Join();

 private:
  using Clock = std::chrono::steady_clock;
  struct Held;

  void Run();
  // Takes the next step of a call that is neither looking nor asleep.
  void Advance(Held& held);
  void Look(Held& held);
  void Finish(Held& held, absl::Status status);
  void Wake(Held& held) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool HasWork() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return !ready_.empty() || (stopped_ && calls_.empty());
  }

  absl::Mutex mutex_;
  // By tenant.
  std::multimap<std::string, std::unique_ptr<Held>, std::less<>> calls_
      ABSL_GUARDED_BY(mutex_);
  std::vector<Held*> ready_ ABSL_GUARDED_BY(mutex_);
  std::set<std::pair<Clock::time_point, Held*>> asleep_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_HELD_CALLS_H_
