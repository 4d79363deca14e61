// A client's copy of the overview, kept current from a watch.
#ifndef CLIENT_CLI_CONNECT_MIRROR_H_
#define CLIENT_CLI_CONNECT_MIRROR_H_

#include <map>
#include <string>

#include "erun/status/v1/service.pb.h"
#include "server/base/target.h"

namespace erun::status::cli {

class Mirror {
 public:
  // Returns whether the copy is whole after `message`.
  bool Apply(const v1::WatchResponse& message);

  v1::Overview overview() const;

 private:
  std::map<Target, v1::EnvironmentOverview> environments_;
  std::map<Target, std::map<std::string, v1::SessionOverview>> sessions_;
};

// Each removes what `shown` does not show.
void Narrow(const Visibility& shown, v1::Overview& overview);
void Narrow(const Visibility& shown, v1::WatchResponse& message);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_CONNECT_MIRROR_H_
