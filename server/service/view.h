// The overview as the server holds it, and how two versions of it differ.
#ifndef SERVER_SERVICE_VIEW_H_
#define SERVER_SERVICE_VIEW_H_

#include <optional>

#include "erun/status/v1/service.pb.h"
#include "server/base/shared_set.h"
#include "server/base/target.h"
#include "server/store/session_store.h"

namespace erun::status {

struct EnvironmentView {
  Target target;
  v1::EnvironmentOverview overview;  // Its `sessions` are left empty.
  SessionSet sessions;
};

inline const Target& TargetOfView(const EnvironmentView& environment) {
  return environment.target;
}

// The environments that somebody may see, by tenant and then name.
using View = SharedSet<EnvironmentView, TargetOfView>;

// Steps through what differs between two views, in order. An environment comes
// before its sessions, and one that is gone stands for all of them. What was
// made anew but reads the same is no change, nor is what only ticks: a
// diagnosis's age, and when an edge was last heard.
class ViewDiff {
 public:
  struct Change {
    bool is_of_session() const { return session.before || session.after; }

    View::Diff::Pair environment;
    SessionSet::Diff::Pair session;
  };

  ViewDiff(View before, View after);

  std::optional<Change> Next();

 private:
  View::Diff environments_;
  View::Diff::Pair environment_;
  SessionSet::Diff sessions_;  // Of `environment_`.
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_VIEW_H_
