#ifndef SERVER_SERVICE_SESSION_NAME_H_
#define SERVER_SERVICE_SESSION_NAME_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/home/session_id.h"
#include "server/service/view.h"

namespace erun::status {

// What a request calls a session: its id, its ShortId(),
// or nothing, which means any.
class SessionName {
 public:
  static absl::StatusOr<SessionName> Parse(std::string_view text) {
    const std::string_view name = Trim(text);
    if (const std::string flaw = SessionIdProblem(name);
        !text.empty() && !flaw.empty()) {
      return Error(ErrorCode::kInvalidArgument, flaw);
    }
    return SessionName(name);
  }

  const std::string& text() const { return text_; }
  bool is_prefix() const { return is_prefix_; }
  // The whole id, as far as it is known.
  const std::string& id() const { return uuid_.empty() ? text_ : uuid_; }

  // Finds what a prefix stands for. A session with that very id comes first.
  absl::Status Resolve(const View& view) {
    for (const View::Item& environment : view) {
      if (environment->sessions.Find(text_)) is_prefix_ = false;
    }
    if (!is_prefix_) return absl::OkStatus();
    for (const View::Item& environment : view) {
      for (const auto& session : environment->sessions) {
        const auto matches = Matches(session->status().session_id());
        if (!matches.ok()) return matches.status();
      }
    }
    return absl::OkStatus();
  }

  // Returns whether `id` is meant. It is an error once a second UUID fits.
  absl::StatusOr<bool> Matches(std::string_view id) {
    if (text_.empty() || id == text_) return true;
    if (!is_prefix_ || ShortId(id) != text_) return false;
    if (uuid_.empty()) uuid_ = id;
    if (uuid_ == id) return true;
    return Error(
        ErrorCode::kInvalidArgument,
        absl::StrCat("session ", Quote(text_), " is ambiguous: it may be ",
                     uuid_, " or ", id, ", so give the whole id"));
  }

 private:
  static bool MayBeShortId(std::string_view text) {
    return ShortId(absl::StrCat(text, "-0000-0000-0000-000000000000")) == text;
  }

  explicit SessionName(std::string_view text)
      : text_(text), is_prefix_(MayBeShortId(text)) {}

  std::string text_;
  bool is_prefix_;
  std::string uuid_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_SESSION_NAME_H_
