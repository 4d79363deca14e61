#ifndef SERVER_OBSERVE_ACTIVITY_FILES_H_
#define SERVER_OBSERVE_ACTIVITY_FILES_H_

#include <vector>

#include "absl/time/time.h"
#include "erun/status/v1/environment.pb.h"
#include "server/base/target.h"
#include "server/files/file_reader.h"
#include "server/home/lease.h"
#include "server/observe/read.h"
#include "server/resolve/idle.h"

namespace erun::status {

// The files that say whether an environment is in use.
class ActivityFiles {
 public:
  // Blocks. Deletes nothing, not even a lease that is over.
  ActivityFiles(FileReader& reader, const Locations& locations,
                const Target& target);

  const Activity& activity() const { return activity_; }

  // Returns the leases that hold at `now`, by name and then id. The end of a
  // lease's process outdates the snapshot, so this need not look for it.
  std::vector<const v1::Lease*> HeldLeases(absl::Time now) const;

 private:
  void ReadLeases(FileReader& reader, const std::string& folder);
  void DropDeadLeases(FileReader& reader);
  void ReadStopFiles(FileReader& reader, const std::string& erun_home,
                     const Target& target);

  Activity activity_;
  std::vector<Lease> leases_;
  std::vector<v1::Lease> messages_;  // One for each of `leases_`.
};

}  // namespace erun::status

#endif  // SERVER_OBSERVE_ACTIVITY_FILES_H_
