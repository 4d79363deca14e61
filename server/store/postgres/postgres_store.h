#ifndef SERVER_STORE_POSTGRES_POSTGRES_STORE_H_
#define SERVER_STORE_POSTGRES_POSTGRES_STORE_H_

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "erun/status/v1/environment.pb.h"
#include "server/store/postgres/database.h"
#include "server/store/session_store.h"

namespace erun::status::postgres {

// A registered environment with all its sessions.
struct TypedSessions {
  v1::EnvironmentType type;
  std::shared_ptr<const Sessions> sessions;
};

// AI sessions in PostgreSQL. Each call is one round trip, and nothing is kept.
// A target's environment is a registered name or UUID.
class PostgresStore final : public SessionStore {
 public:
  explicit PostgresStore(Database& database) : database_(database) {}

  void CheckRegistered(const Target& target, Done done) override;
  void List(const Target& target,
            Callback<std::shared_ptr<const Sessions>> done) override;
  void Get(const Target& target, const std::string& session_id,
           Callback<std::shared_ptr<const Sessions>> done) override;
  void Report(const Target& target, v1::AISessionReport report,
              Callback<v1::AISessionStatus> done) override;

  // Gives those of `names` that the tenant has, or all it has, by name.
  void ListAll(const std::string& tenant,
               const std::optional<std::set<std::string>>& names,
               Callback<std::vector<TypedSessions>> done);

 private:
  void Read(const Target& target, std::optional<std::string> session_id,
            Callback<std::shared_ptr<const Sessions>> done);

  Database& database_;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_POSTGRES_STORE_H_
