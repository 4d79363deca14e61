#include "server/service/hosted/hosted_backend.h"

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "server/base/text.h"
#include "server/service/hosted/registration.h"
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

class HostedBackend final : public Backend, EnvironmentRegistry {
 public:
  HostedBackend(std::unique_ptr<postgres::Database> database,
                std::string listen_url)
      : database_(std::move(database)), listen_url_(std::move(listen_url)) {}
  ~HostedBackend() override { Stop(); }

  SessionStore& sessions() override { return store_; }
  EnvironmentRegistry* registry() override { return this; }

  void Locate(const Call& call, std::string_view tenant,
              std::string_view environment_id, Callback<Target> done) override {
    done(TargetOf(call, tenant, environment_id));
  }

  Visibility VisibleTo(const Caller& caller) const override {
    return {.tenant = caller.tenant};
  }

  void ReadView(const Call&, const Visibility& visibility,
                Callback<View> done) override {
    ReadInto({}, visibility.tenant, std::nullopt, std::move(done));
  }

  std::unique_ptr<ViewSource> Follow(ViewSource::Options options) override {
    // Each write wakes every listener, so a replica becomes one only for need.
    std::call_once(listen_once_, [this] { Listen(); });
    return std::make_unique<Source>(*this, std::move(options));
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
  // Some environments by name, or else all.
  using Names = std::optional<std::set<std::string>>;

  // Reads again the environments that the listener names.
  struct Source final : ViewSource {
    Source(HostedBackend& backend, Options options)
        : backend(backend), options(std::move(options)) {
      const absl::MutexLock lock(backend.mutex_);
      backend.sources_.insert(this);
    }
    ~Source() override {
      const absl::MutexLock lock(backend.mutex_);
      backend.sources_.erase(this);
    }

    void Read(Occasion, Callback<View> done) override {
      Names names;
      {
        const absl::MutexLock lock(backend.mutex_);
        names = stale;
        if (backend.listening_) stale.emplace();
      }
      if (names && names->empty()) return done(view);
      backend.ReadInto(
          view, options.visibility.tenant, names,
          [this, done = std::move(done)](absl::StatusOr<View> read) mutable {
            if (read.ok()) {
              view = *read;
            } else {
              const absl::MutexLock lock(backend.mutex_);
              stale.reset();
            }
            done(std::move(read));
          });
    }

    HostedBackend& backend;
    const Options options;
    Names stale;  // Guarded by the backend's mutex.
    View view;
  };

  void Listen() {
    const auto changed = [this](const Target& target) {
      const absl::MutexLock lock(mutex_);
      for (Source* source : sources_) {
        if (!source->options.visibility.Shows(target)) continue;
        if (source->stale) source->stale->insert(target.environment);
        source->options.changed();
      }
    };
    const auto listening = [this](bool now) {
      const absl::MutexLock lock(mutex_);
      listening_ = now;
      for (Source* source : sources_) {
        source->stale.reset();
        source->options.changed();
      }
    };
    listener_.emplace(listen_url_,
                      postgres::Listener::Events{changed, listening});
  }

  // Gives `view` with the named environments as they are now.
  void ReadInto(const View& view, const std::string& tenant, const Names& names,
                Callback<View> done) {
    View::Edits edits;
    for (const std::string& name : names.value_or(std::set<std::string>())) {
      edits[{tenant, name}] = nullptr;
    }
    store_.ListAll(
        tenant, names,
        [view = names ? view : View(), edits = std::move(edits),
         done = std::move(done)](
            const absl::StatusOr<std::vector<postgres::TypedSessions>>&
                found) mutable {
          if (!found.ok()) return done(found.status());
          for (const auto& [type, sessions] : *found) {
            v1::EnvironmentOverview overview;
            overview.set_tenant(sessions->target.tenant);
            overview.set_name(sessions->target.environment);
            overview.set_type(type);
            // What decides a state exists only inside the environment.
            overview.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
            edits[sessions->target] = std::make_shared<EnvironmentView>(
                sessions->target, std::move(overview), sessions->all);
          }
          done(view.With(edits));
        });
  }

  const std::unique_ptr<postgres::Database> database_;
  const std::string listen_url_;
  postgres::PostgresStore store_{*database_};
  postgres::Registry registry_{*database_};
  absl::Mutex mutex_;
  std::set<Source*> sources_ ABSL_GUARDED_BY(mutex_);
  bool listening_ ABSL_GUARDED_BY(mutex_) = false;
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
