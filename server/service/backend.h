#ifndef SERVER_SERVICE_BACKEND_H_
#define SERVER_SERVICE_BACKEND_H_

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "erun/status/v1/service.pb.h"
#include "server/base/callback.h"
#include "server/base/target.h"
#include "server/service/call.h"
#include "server/store/session_store.h"

namespace erun::status {

// An environment as the overview shows it.
struct Glance {
  v1::EnvironmentOverview environment;  // Its `sessions` are left empty.
  std::shared_ptr<const Sessions> sessions;
};

// What differs between an edge server and a hosted one. Only Service calls it,
// once the caller's scope is checked. Thread-safe; nothing here blocks unless
// it says so. An RPC that a backend does not override is UNSUPPORTED.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual SessionStore& sessions() = 0;

  // Finds the environment whose sessions a request means. The names are
  // trimmed, and may be empty. Whether it exists may be left to the store.
  virtual void Locate(const Call& call, std::string_view tenant,
                      std::string_view environment_id,
                      Callback<Target> done) = 0;

  // Returns what the caller may see, by its token and the server's binding.
  virtual Visibility VisibleTo(const Caller& caller) const = 0;

  // Returns the visible environments by tenant, then name. It blocks, but never
  // on a diagnosis. It reflects every write that returned before it began.
  virtual absl::StatusOr<std::vector<Glance>> Survey(
      const Visibility& visibility) = 0;

  // The same for a watch, which calls it on each change and each second. It may
  // leave out a change that OnChange() has yet to announce.
  virtual absl::StatusOr<std::vector<Glance>> Resurvey(
      const Visibility& visibility) {
    return Survey(visibility);
  }

  // Has `changed` called, with a tenant or "" for all, when a Survey() would
  // differ for a reason other than the clock. Called once, before any Survey().
  virtual void OnChange(std::function<void(std::string_view)> changed) = 0;

  // Completes with OK if requests can be served now.
  virtual void CheckReady(Done done) = 0;

  // Completes the calls in flight, ends all threads and children, and refuses
  // later calls that would need them. Blocks.
  virtual void Stop() = 0;

  // Edge only.
  virtual void GetReadModel(const Call& call,
                            const v1::GetReadModelRequest& request,
                            v1::EnvironmentReadModel* response, Done done);
  virtual void GetExplanation(const Call& call,
                              const v1::GetExplanationRequest& request,
                              v1::Explanation* response, Done done);
  virtual void GetListing(const Call& call, v1::ListResult* response,
                          Done done);

  // Hosted only.
  virtual void CreateEnvironment(const Call& call,
                                 const v1::CreateEnvironmentRequest& request,
                                 v1::RegisteredEnvironment* response,
                                 Done done);
  virtual void ListEnvironments(const Call& call,
                                v1::ListEnvironmentsResponse* response,
                                Done done);
  virtual void GetEnvironment(const Call& call, std::string_view environment_id,
                              v1::RegisteredEnvironment* response, Done done);
  virtual void DeleteEnvironment(const Call& call,
                                 std::string_view environment_id, Done done);
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_BACKEND_H_
