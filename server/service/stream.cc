#include "server/service/stream.h"

#include <mutex>
#include <string>

#include "erun/status/v1/service.json.h"

namespace erun::status {

const std::string& Frame::json() const {
  std::call_once(json_once_, [this] { json_ = json::Encode(message_); });
  return json_;
}

const std::string& Frame::wire() const {
  std::call_once(wire_once_, [this] { wire_ = message_.SerializeAsString(); });
  return wire_;
}

}  // namespace erun::status
