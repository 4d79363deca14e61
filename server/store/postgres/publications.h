#ifndef SERVER_STORE_POSTGRES_PUBLICATIONS_H_
#define SERVER_STORE_POSTGRES_PUBLICATIONS_H_

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "erun/status/v1/service.pb.h"
#include "server/base/callback.h"
#include "server/base/target.h"
#include "server/store/postgres/announcer.h"
#include "server/store/postgres/database.h"
#include "server/store/postgres/sweeper.h"

namespace erun::status::postgres {

// What is known of a registered environment, from the edge that speaks for it.
struct LastWord {
  Target target;  // By name.
  v1::EnvironmentType type;
  std::optional<v1::EnvironmentStatus> status;  // Empty if it has no edge.
  std::optional<absl::Time> silent_since;
  absl::Time heard_at;
  absl::Duration age;   // Of the status.
  absl::Duration skew;  // How far that edge's clock is behind the database's.
};

// What edges publish. Thread-safe, and never blocks its caller.
class Publications {
 public:
  Publications(Database& database, Announcer& announcer,
               const Lifetimes& lifetimes)
      : database_(database), announcer_(announcer), lifetimes_(lifetimes) {}

  // `publication` arrives valid. The receipt says where the edge's chain
  // stands, and no more.
  void Publish(const std::string& tenant, const std::string& subject,
               const v1::Publication& publication, Callback<v1::Receipt> done);

  // The target's environment is a name or a UUID.
  void Read(const Target& target, Callback<LastWord> done);

 private:
  Database& database_;
  Announcer& announcer_;
  const Lifetimes lifetimes_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_PUBLICATIONS_H_
