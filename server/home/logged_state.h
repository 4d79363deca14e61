#ifndef SERVER_HOME_LOGGED_STATE_H_
#define SERVER_HOME_LOGGED_STATE_H_

#include <string>
#include <string_view>
#include <utility>

#include "server/base/instant.h"
#include "server/base/target.h"
#include "server/home/folder.h"

namespace erun::status {

// The state that the event log last gave an environment, and the right to log
// the next. One server of a home has that right at a time, until it ends: two
// that read at different moments would undo each other's events. Failures throw
// StoreError.
class LoggedState {
 public:
  explicit LoggedState(Target target) : target_(std::move(target)) {}

  // Returns whether this process has the right, taking it if it is free. The
  // other members need it.
  bool Claim();

  const std::string& state() const { return state_; }  // Empty if none yet.
  // When the state was last set before this process took the right.
  Instant claimed_as_of() const { return claimed_as_of_; }

  void Set(std::string_view state);

 private:
  Target target_;
  std::string path_;
  Descriptor file_;  // Locked.
  std::string state_;
  Instant claimed_as_of_;
};

}  // namespace erun::status

#endif  // SERVER_HOME_LOGGED_STATE_H_
