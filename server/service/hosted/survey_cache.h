#ifndef SERVER_SERVICE_HOSTED_SURVEY_CACHE_H_
#define SERVER_SERVICE_HOSTED_SURVEY_CACHE_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/base/target.h"
#include "server/service/backend.h"

namespace erun::status {

// What each watched tenant looked like when last read, so that a watch reads
// only the environments that changed, and nothing on a tick. Thread-safe.
class SurveyCache {
 public:
  // Some environments by name, or else all.
  using Names = std::optional<std::set<std::string>>;
  using Glances = absl::StatusOr<std::vector<Glance>>;
  using Read = std::function<Glances(const std::string& tenant, const Names&)>;

  explicit SurveyCache(Read read) : read_(std::move(read)) {}

  // Returns a tenant's environments by name, with every change that was noted
  // before the call. Blocks while it reads.
  Glances Get(const std::string& tenant, absl::Time now);

  // Notes a change. Returns whether anybody is watching that tenant.
  bool Changed(const Target& target);

  // Notes whether changes are being heard. While not, each Get() reads all.
  void SetListening(bool listening);

 private:
  struct View {
    // Guarded by the cache's mutex.
    Names stale;
    absl::Time used;
    // Guarded by `reading`.
    std::mutex reading;
    std::map<std::string, Glance> environments;
  };

  std::shared_ptr<View> ViewOf(const std::string& tenant, absl::Time now);

  const Read read_;
  std::mutex mutex_;
  bool listening_ = false;
  absl::Time swept_;
  std::map<std::string, std::shared_ptr<View>> views_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_HOSTED_SURVEY_CACHE_H_
