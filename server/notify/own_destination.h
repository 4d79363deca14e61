#ifndef SERVER_NOTIFY_OWN_DESTINATION_H_
#define SERVER_NOTIFY_OWN_DESTINATION_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/home/file_lock.h"
#include "server/notify/mailbox.h"
#include "server/notify/notify_options.h"

namespace erun::status::notify {

// One of an edge's flags, whose outbox is a file. Of the servers on one home
// that have the same destination, one at a time serves it.
class OwnDestination {
 public:
  using All = std::vector<std::unique_ptr<OwnDestination>>;

  // Checks the flags. A new destination is told of what happens after this
  // returns. Blocks on files.
  static absl::StatusOr<All> OpenAll(const NotifyOptions& options,
                                     const Visibility& visibility);

  const std::string& name() const { return name_; }
  const Destination& destination() const { return destination_; }

  // Gives null while a round or another server has it. Only one thread calls
  // this. Blocks on files.
  std::unique_ptr<Mailbox> Claim();

 private:
  class Claimed;

  OwnDestination(std::string name, Destination destination,
                 Visibility visibility);

  // Takes the file, unless another server has it. These throw StoreError.
  void Open();
  void Write(const Outbox& outbox);

  const std::string name_;
  const Destination destination_;
  const Visibility visibility_;
  const std::string file_;  // Under StateHome().
  std::atomic<bool> claimed_ = false;
  std::optional<FileLock> lock_;
  // It outranks the file, so that a full disk repeats nothing.
  std::string outbox_;
  bool unwritten_ = false;
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_OWN_DESTINATION_H_
