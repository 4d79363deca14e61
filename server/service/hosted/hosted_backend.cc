#include "server/service/hosted/hosted_backend.h"

#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "server/base/text.h"
#include "server/service/hosted/registration.h"
#include "server/service/hosted/survey_cache.h"
#include "server/store/postgres/database.h"
#include "server/store/postgres/listener.h"
#include "server/store/postgres/postgres_store.h"
#include "server/store/postgres/registry.h"
#include "server/store/postgres/schema.h"
#include "server/store/postgres/values.h"

namespace erun::status {
namespace {

// The tenant is the token's alone. Whether the environment exists is left to
// the one query that the request makes anyway.
absl::StatusOr<Target> TargetOf(const Call& call, std::string_view tenant,
                                std::string_view key) {
  if ((!tenant.empty() && tenant != call.caller.tenant) ||
      !IsEnvironmentKey(key)) {
    return postgres::NoSuchEnvironment();
  }
  return Target{call.caller.tenant, std::string(key)};
}

// Completes an RPC with the registry's answer, which `response` may not want.
Callback<v1::RegisteredEnvironment> Into(v1::RegisteredEnvironment* response,
                                         Done done) {
  return [response, done = std::move(done)](
             absl::StatusOr<v1::RegisteredEnvironment> found) mutable {
    if (found.ok() && response != nullptr) *response = std::move(*found);
    done(found.status());
  };
}

class HostedBackend final : public Backend {
 public:
  HostedBackend(std::unique_ptr<postgres::Database> database,
                std::string listen_url)
      : database_(std::move(database)), listen_url_(std::move(listen_url)) {}
  ~HostedBackend() override { Stop(); }

  SessionStore& sessions() override { return store_; }

  void Locate(const Call& call, std::string_view tenant,
              std::string_view environment_id, Callback<Target> done) override {
    done(TargetOf(call, tenant, environment_id));
  }

  Visibility VisibleTo(const Caller& caller) const override {
    return {.tenant = caller.tenant};
  }

  absl::StatusOr<std::vector<Glance>> Survey(
      const Visibility& visibility) override {
    return Read(visibility.tenant, std::nullopt);
  }

  absl::StatusOr<std::vector<Glance>> Resurvey(
      const Visibility& visibility) override {
    // Each write wakes every listener, so a replica becomes one only for need.
    std::call_once(listen_once_, [this] { Listen(); });
    return cache_.Get(visibility.tenant, absl::Now());
  }

  void OnChange(std::function<void(std::string_view)> changed) override {
    changed_ = std::move(changed);
  }

  void CheckReady(Done done) override { database_->Check(std::move(done)); }

  void Stop() override {
    std::call_once(listen_once_, [] {});
    listener_.reset();
    database_->Stop();
  }

  void CreateEnvironment(const Call& call,
                         const v1::CreateEnvironmentRequest& request,
                         v1::RegisteredEnvironment* response,
                         Done done) override {
    const auto clean = CleanRegistration(request);
    if (!clean.ok()) return done(clean.status());
    registry_.Create(call.caller.tenant, *clean,
                     Into(response, std::move(done)));
  }

  void ListEnvironments(const Call& call,
                        v1::ListEnvironmentsResponse* response,
                        Done done) override {
    registry_.List(
        call.caller.tenant,
        [response, done = std::move(done)](
            const absl::StatusOr<std::vector<v1::RegisteredEnvironment>>&
                all) mutable {
          if (all.ok()) {
            response->mutable_environments()->Add(all->begin(), all->end());
          }
          done(all.status());
        });
  }

  void GetEnvironment(const Call& call, std::string_view environment_id,
                      v1::RegisteredEnvironment* response, Done done) override {
    const auto target = TargetOf(call, "", Trim(environment_id));
    if (!target.ok()) return done(target.status());
    registry_.Get(*target, Into(response, std::move(done)));
  }

  void DeleteEnvironment(const Call& call, std::string_view environment_id,
                         Done done) override {
    const auto target = TargetOf(call, "", Trim(environment_id));
    if (!target.ok()) return done(target.status());
    registry_.Delete(*target, Into(nullptr, std::move(done)));
  }

 private:
  void Listen() {
    listener_.emplace(listen_url_, postgres::Listener::Events{
                                       .changed =
                                           [this](const Target& target) {
                                             if (cache_.Changed(target)) {
                                               changed_(target.tenant);
                                             }
                                           },
                                       .listening =
                                           [this](bool listening) {
                                             cache_.SetListening(listening);
                                             changed_("");
                                           },
                                   });
  }

  SurveyCache::Glances Read(const std::string& tenant,
                            const SurveyCache::Names& names) {
    using Result = absl::StatusOr<std::vector<postgres::Surveyed>>;
    std::promise<Result> promise;
    std::future<Result> future = promise.get_future();
    store_.Survey(tenant, names,
                  [promise = std::move(promise)](Result result) mutable {
                    promise.set_value(std::move(result));
                  });
    const Result found = future.get();
    if (!found.ok()) return found.status();
    std::vector<Glance> glances;
    for (const auto& [type, sessions] : *found) {
      Glance& glance = glances.emplace_back();
      glance.environment.set_tenant(tenant);
      glance.environment.set_name(sessions->target.environment);
      glance.environment.set_type(type);
      // The signals of a state exist only inside the environment.
      glance.environment.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
      glance.sessions = sessions;
    }
    return glances;
  }

  const std::unique_ptr<postgres::Database> database_;
  const std::string listen_url_;
  postgres::PostgresStore store_{*database_};
  postgres::Registry registry_{*database_};
  SurveyCache cache_{std::bind_front(&HostedBackend::Read, this)};
  std::function<void(std::string_view)> changed_;
  std::once_flag listen_once_;
  std::optional<postgres::Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> NewHostedBackend(
    const HostedOptions& options) {
  auto database =
      postgres::Database::Open(options.database_url, options.connections);
  if (!database.ok()) return database.status();
  if (options.listen_url.empty()) {
    return std::make_unique<HostedBackend>(*std::move(database),
                                           options.database_url);
  }
  // A mistake in it should stop start-up, and not wait for the first watch.
  if (auto tried = postgres::Database::Open(options.listen_url, 1);
      !tried.ok()) {
    return tried.status();
  }
  return std::make_unique<HostedBackend>(*std::move(database),
                                         options.listen_url);
}

absl::StatusOr<std::string> Migrate(const std::string& database_url) {
  return postgres::Migrate(database_url);
}

}  // namespace erun::status
