#ifndef SERVER_SERVICE_STREAM_H_
#define SERVER_SERVICE_STREAM_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "erun/status/v1/service.pb.h"
#include "google/protobuf/arena.h"

namespace erun::status {

// One message of a watch, which all its readers share. Each encoding is made
// once, on first use. Thread-safe.
class Frame {
 public:
  // For filling it, before it is shared. It is on an arena.
  v1::WatchResponse& mutable_message() { return message_; }

  const v1::WatchResponse& message() const { return message_; }
  const std::string& json() const;
  const std::string& stock_json() const;  // Protobuf's own.
  const std::string& wire() const;

 private:
  google::protobuf::Arena arena_;
  v1::WatchResponse& message_ =
      *google::protobuf::Arena::Create<v1::WatchResponse>(&arena_);
  mutable std::once_flag json_once_, stock_json_once_, wire_once_;
  mutable std::string json_, stock_json_, wire_;
};

// A reader's place in a watch. The reader pulls, so a slow one holds no queue.
// Destroying it ends the watch, and waits for a `wake` that is running.
class Stream {
 public:
  virtual ~Stream() = default;

  // Returns the next frame, or the error that ends the stream. Null means
  // nothing yet: the stream's `wake` will be called once when that changes.
  virtual absl::StatusOr<std::shared_ptr<const Frame>> Next() = 0;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_STREAM_H_
