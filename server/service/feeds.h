#ifndef SERVER_SERVICE_FEEDS_H_
#define SERVER_SERVICE_FEEDS_H_

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "server/service/backend.h"
#include "server/service/stream.h"

namespace erun::status {

// Runs the watches. Readers who may see the same things share a feed: one
// survey, and one short log of frames. A reader who falls off the log's end
// gets a new snapshot. Thread-safe; it must outlive its streams.
class Feeds {
 public:
  using Survey =
      std::function<absl::StatusOr<std::vector<Glance>>(const Visibility&)>;

  explicit Feeds(Survey survey);
  ~Feeds();

  // Opens a stream that ends at `expires`. Its snapshot is surveyed after this.
  std::unique_ptr<Stream> Open(const Visibility& visibility, absl::Time expires,
                               std::function<void()> wake);

  // Has the feeds that show `tenant`, or all for "", surveyed again.
  void Changed(std::string_view tenant);

  // Ends every stream, and later ones at once.
  void Stop();

 private:
  struct Feed;
  class Reader;

  void Run();
  // Surveys one feed and tells its readers, unlocking `lock` meanwhile.
  void Refresh(const Visibility& visibility, Feed& feed,
               std::unique_lock<std::mutex>& lock);
  void MarkDue(Feed& feed);

  const Survey survey_;
  std::mutex mutex_;  // Guards the feeds and their readers too.
  std::condition_variable due_;
  std::map<Visibility, std::unique_ptr<Feed>> feeds_;
  bool any_due_ = false;
  bool stopped_ = false;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_FEEDS_H_
