// Runs long polls: calls that stay open until there is something to report or
// their timeout passes.
#ifndef SERVER_SERVICE_LONG_POLLS_H_
#define SERVER_SERVICE_LONG_POLLS_H_

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <string_view>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/callback.h"
#include "server/base/scheduler.h"
#include "server/service/call.h"

namespace erun::status {

// Parses how long a call may stay open, from the request parameter `name`. A
// longer time than a minute is cut to a minute.
absl::StatusOr<absl::Duration> ParsePollTimeout(std::string_view name,
                                                std::string_view text,
                                                absl::Duration if_empty);

// Searches for the answer to one long poll, and writes it into the response.
class Search {
 public:
  enum class Found : uint8_t {
    kAnswer,
    // There is no answer yet. The response is sent as it is if the call times
    // out.
    kNothing,
    kUnfinished,  // There is more to read, so check again at once.
  };

  struct Context {
    // Whether the periodic timer is due, as opposed to only a change.
    bool periodic;
    std::function<void()> wake;  // Asks for another check. It does not block.
  };

  // The destructor waits for any running call of `wake`.
  virtual ~Search() = default;

  // Looks for the answer once, and passes the result to `done`. This must not
  // block. Only one check is in flight at a time.
  virtual void Check(const Context& context, Callback<Found> done) = 0;
};

// Keeps calls open until their searches find an answer. A waiting call occupies
// no thread. Thread-safe, and no method blocks unless its comment says so.
class LongPolls {
 public:
  // Each call is also checked this often, for a change that nothing announced.
  static constexpr absl::Duration kCheckPeriod = absl::Seconds(2);

  // Fails once a caller's token has been revoked.
  using TokenCheck = std::function<absl::Status(const Caller&)>;

  explicit LongPolls(Scheduler& scheduler, TokenCheck check_token = nullptr);
  ~LongPolls();

  // Checks at least once. Completes with OK upon an answer, after `timeout`, or
  // when the client has gone. Completes with an error if the call's deadline
  // passes, its token expires or is revoked, or the server stops before that.
  void Start(const Call& call, absl::Duration timeout,
             std::unique_ptr<Search> search, Done done);

  // Ends each call once its current check is over, and refuses later calls.
  void Stop();

  // Blocks until every call has completed. Call it after Stop().
  void Join();

 private:
  class Poll;

  Scheduler& scheduler_;
  const TokenCheck check_token_;
  absl::Mutex mutex_;
  std::list<Poll> polls_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_LONG_POLLS_H_
