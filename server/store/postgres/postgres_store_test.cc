// Runs the suite of every store against the PostgreSQL that
// tests/hosted/test_store.py starts, as its superuser.
#include "server/store/postgres/postgres_store.h"

#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "server/store/postgres/registry.h"
#include "server/store/session_store_suite.h"

namespace erun::status::postgres {
namespace {

std::string Url() {
  const char* url = std::getenv("TEST_DATABASE_URL");
  ABSL_CHECK(url != nullptr) << "run this through tests/hosted/test_store.py";
  return url;
}

void Administer(const std::string& sql) {
  ABSL_CHECK_OK(Connection::Open(Url()).value()->RunScript(sql));
}

class PostgresRig final : public StoreRig {
 public:
  PostgresRig() { Administer("DELETE FROM erun_status.environments"); }

  SessionStore& store() override { return store_; }

  Target NewEnvironment(const Target& suggested) override {
    v1::CreateEnvironmentRequest request;
    request.set_name(suggested.environment);
    request.set_type(v1::ENVIRONMENT_TYPE_HOST);
    ABSL_CHECK_OK(AwaitResult<v1::RegisteredEnvironment>([&](auto done) {
      Registry(*database_).Create(suggested.tenant, request, std::move(done));
    }));
    return suggested;
  }

  size_t limit() const override { return 10'000; }

  // With triggers off, which would count the rows one at a time.
  void Fill(const Target& target, size_t count) override {
    Administer(absl::Substitute(R"sql(
      SET session_replication_role = replica;
      WITH env AS (
        UPDATE erun_status.environments SET session_count = session_count + $2
        WHERE tenant = '$0' AND name = '$1' RETURNING *)
      INSERT INTO erun_status.ai_sessions
      SELECT tenant, environment_id, 'filler-' || n, '', 'tool-use', NULL, '', now()
      FROM env, generate_series(0, $2 - 1) AS n)sql",
                                target.tenant, target.environment, count));
  }

 private:
  const std::unique_ptr<Database> database_ = Database::Open(Url(), 8).value();
  Announcer announcer_{*database_};
  PostgresStore store_{*database_, announcer_};
};

INSTANTIATE_TEST_SUITE_P(Postgres, SessionStoreSuite, testing::Values([] {
                           return std::make_unique<PostgresRig>();
                         }));

}  // namespace
}  // namespace erun::status::postgres
