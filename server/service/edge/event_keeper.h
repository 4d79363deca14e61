#ifndef SERVER_SERVICE_EDGE_EVENT_KEEPER_H_
#define SERVER_SERVICE_EDGE_EVENT_KEEPER_H_

#include <map>
#include <optional>
#include <thread>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "server/base/target.h"
#include "server/home/logged_state.h"
#include "server/service/edge/announcer.h"
#include "server/service/edge/edge_backend.h"
#include "server/service/edge/observer.h"

namespace erun::status {

// A server's share of the event log, on a thread of its own: it logs each
// change of an environment's state, and removes old events.
class EventKeeper final : Announcer::Listener {
 public:
  EventKeeper(Observer& observer, EventOptions options);
  ~EventKeeper() { Stop(); }

  // Has the readings behind these environments' states kept recent, as an
  // overview does. Blocks on files.
  void Refresh(const Visibility& visibility);

  // Blocks.
  void Stop();

 private:
  void OnChange(const std::optional<Target>& target) override;
  void Run();
  absl::Status LogStates();
  // Throws StoreError.
  void LogState(const Observation& seen, LoggedState& logged);

  Observer& observer_;
  const EventOptions options_;
  std::map<Target, LoggedState> logged_;  // Only the thread touches it.
  absl::Mutex mutex_;
  bool due_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_EDGE_EVENT_KEEPER_H_
