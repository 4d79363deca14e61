// Defines Backend, the interface that hides how the two kinds of server get
// their data. An edge server runs beside the environments and reads their local
// files. A hosted server reads what edges have published to PostgreSQL.
//
// Service checks a caller's scope before it calls the backend. Every method is
// thread-safe, and none blocks unless its comment says so.
//
// A Visibility selects the tenants, environments and owners that a caller may
// see. A Target names one environment by its tenant and name. A reading is the
// cached result of an external command (helm, kubectl or aws), and a diagnosis
// is the reading that says whether a deploy is healthy.
#ifndef SERVER_SERVICE_BACKEND_H_
#define SERVER_SERVICE_BACKEND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "erun/status/v1/service.pb.h"
#include "server/base/callback.h"
#include "server/base/target.h"
#include "server/service/call.h"
#include "server/service/view.h"
#include "server/store/event_store.h"
#include "server/store/session_store.h"

namespace erun::status {

class Handlers;
class SubscriptionStore;

// Reads an edge's environments for the uplink, which is the part that publishes
// them to a hosted server.
class StatusReader {
 public:
  struct Reading {
    v1::EnvironmentStatus status;
    SessionSet sessions;
  };

  virtual ~StatusReader() = default;

  // Reads an environment's status and sessions. Like an overview, this uses the
  // cached deploy diagnosis and starts a new one in the background. The result
  // reveals nothing about other tenants. Blocks on file I/O.
  virtual absl::StatusOr<Reading> ReadStatus(const Target& target) = 0;
};

// Produces successive views (immutable snapshots of the overview) for one
// follower. Each view is built from the previous one, so that they share the
// parts that did not change.
class ViewSource {
 public:
  // The reason for a read, which decides how fresh the view must be. Each value
  // includes the guarantees of the values above it.
  enum class Trigger : uint8_t {
    // The view includes every change that was announced.
    kChange,
    // The view also includes changes that come with time or were not announced.
    kTick,
    // The view also includes every completed write, as a new reader needs.
    kStart,
  };

  struct Options {
    Visibility visibility;
    // Whether each read also starts new deploy diagnoses and cloud readings. If
    // false, the view shows only the results that other callers caused.
    bool runs_commands = true;
    // The source calls this to announce that the view has changed. It runs on
    // any thread, and must not block.
    std::function<void()> changed;
    // Whether `changed` must be called. A source that is only ever read with
    // kStart does not need it.
    bool listens = true;
  };

  // Waits for any running call of `changed`. The owner must have no read in
  // flight, although the last read's `done` may still be running.
  virtual ~ViewSource() = default;

  // Reads the current view. Only one read may be in flight. If a read fails,
  // the next one still includes its changes. The calling thread serves all
  // tenants, so an implementation must do slow work on another thread.
  virtual void Read(Trigger trigger, Callback<View> done) = 0;
};

// The data source behind the service: files on an edge, or PostgreSQL on a
// hosted server.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual SessionStore& sessions() = 0;
  virtual EventStore& events() = 0;

  virtual bool is_hosted() const = 0;

  // Adds the RPCs that this kind of server answers in its own way.
  virtual void AddHandlers(Handlers& handlers) = 0;

  // These return null if this kind of server lacks the part. Only an edge reads
  // statuses for an uplink, and only a hosted server has subscriptions.
  virtual StatusReader* statuses() { return nullptr; }
  virtual SubscriptionStore* subscriptions() { return nullptr; }

  // Fails if the caller's token has been revoked. Each call is checked as it
  // starts, and then every few seconds while it stays open.
  virtual absl::Status CheckToken(const Caller&) { return absl::OkStatus(); }

  // Counts a call against its caller's quota, if there is one, or refuses it.
  virtual absl::Status Admit(const Caller&) { return absl::OkStatus(); }

  // Resolves a request's tenant and environment to the environment whose
  // sessions it means. The names are already trimmed, and may be empty. A
  // backend may leave it to the session store to report that the environment
  // does not exist.
  virtual void Locate(const Call& call, std::string_view tenant,
                      std::string_view environment_id,
                      Callback<Target> done) = 0;

  // Returns what the caller may see, given its token and the tenant or
  // environment that the server is restricted to.
  virtual Visibility VisibleTo(const Caller& caller) const = 0;

  // Returns the part of VisibleTo() that a request's filters select.
  absl::StatusOr<Visibility> Narrow(const Caller& caller,
                                    std::string_view tenant,
                                    std::string_view owner) const;

  // Works like Narrow(), and also selects `environment` unless that is empty.
  // Returns NOT_FOUND if the caller may not see that environment.
  absl::StatusOr<Visibility> NarrowToVisibleEnvironment(
      const Caller& caller, std::string_view tenant, std::string_view owner,
      std::string_view environment) const;

  // Passes `done` a list of visibilities that together cover every environment
  // exactly once.
  virtual void ListVisibilities(Callback<std::vector<Visibility>> done) {
    done(std::vector{VisibleTo(Caller::Unrestricted())});
  }

  // Passes `done` a view that includes every write completed before this call.
  // The read never waits for a deploy diagnosis.
  virtual void ReadView(const Call& call, const Visibility& visibility,
                        Callback<View> done) = 0;

  // Returns a source of successive views. Destroy it before the backend.
  virtual std::unique_ptr<ViewSource> Follow(ViewSource::Options options) = 0;

  // Tells the backend that a client is reading these environments' events, so
  // that it refreshes the deploy diagnoses and cloud readings that their states
  // depend on.
  virtual void RefreshReadings(const Visibility&) {}

  // Completes with OK if requests can be served now.
  virtual void CheckReady(Done done) = 0;

  // Evicts cache entries that are unused, or whose subject no longer exists.
  // The server calls this every few seconds.
  virtual void ReleaseUnused() {}

  // Completes the calls in flight, ends all threads and children, and refuses
  // later calls that would need them. Blocks.
  virtual void Stop() = 0;
};

// Narrows `visibility` to the environment that a request names, if it names
// one. If the caller may not see that environment, it then shows nothing.
void NarrowToEnvironment(std::string_view name, Visibility& visibility);

}  // namespace erun::status

#endif  // SERVER_SERVICE_BACKEND_H_
