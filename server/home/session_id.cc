#include "server/home/session_id.h"

#include <string>
#include <string_view>

#include "server/base/text.h"
#include "server/home/json.h"

namespace erun::status {

std::string SessionIdProblem(std::string_view id) {
  constexpr size_t kMaxBytes = 200;
  if (id.empty()) return "AI session id is required";
  if (id.size() > kMaxBytes) {
    return "invalid AI session id: it is " + std::to_string(id.size()) +
           " bytes, over the limit of " + std::to_string(kMaxBytes);
  }
  if (id == "." || id == ".." || id.find('/') != std::string_view::npos ||
      Printable(id) != id || !IsUtf8(id)) {
    return "invalid AI session id " + Quote(id);
  }
  return "";
}

}  // namespace erun::status
