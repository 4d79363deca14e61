// Turns two views into the messages of a watch.
#ifndef SERVER_SERVICE_CHANGES_H_
#define SERVER_SERVICE_CHANGES_H_

#include <memory>
#include <optional>

#include "server/service/stream.h"
#include "server/service/view.h"

namespace erun::status {

// The frames that take a client to a view. Each is made when it is asked for,
// so those that a slow reader has yet to take cost nothing.
class Changes {
 public:
  // From `before`, or else from anything: a snapshot.
  Changes(const std::optional<View>& before, View after);

  // Returns the next frame, or null after the last.
  std::shared_ptr<const Frame> Next();

  const View& after() const { return after_; }

 private:
  View after_;
  bool reset_;
  ViewDiff diff_;
  std::optional<ViewDiff::Change> next_;
};

std::shared_ptr<const Frame> Heartbeat();

}  // namespace erun::status

#endif  // SERVER_SERVICE_CHANGES_H_
