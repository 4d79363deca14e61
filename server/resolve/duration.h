#ifndef SERVER_RESOLVE_DURATION_H_
#define SERVER_RESOLVE_DURATION_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_replace.h"
#include "absl/time/time.h"

namespace erun::status {

// Reads a duration as Go does, such as `1h30m` or `1.5h`. Abseil's syntax is
// the same, but for Go's two spellings of micro and its narrower range.
inline std::optional<absl::Duration> ParseGoDuration(std::string_view text) {
  absl::Duration duration;
  if (!absl::ParseDuration(
          absl::StrReplaceAll(text, {{"\u00b5", "u"}, {"\u03bc", "u"}}),
          &duration) ||
      absl::AbsDuration(duration) >
          absl::Nanoseconds(std::numeric_limits<int64_t>::max())) {
    return std::nullopt;
  }
  return absl::Trunc(duration, absl::Nanoseconds(1));
}

}  // namespace erun::status

#endif  // SERVER_RESOLVE_DURATION_H_
