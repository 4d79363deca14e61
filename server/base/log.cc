#include "server/base/log.h"

#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

void Log(std::string_view level, std::string_view message) {
  const std::string line = absl::StrFormat(
      "%s %s: %s\n",
      absl::FormatTime("%FT%TZ", absl::Now(), absl::UTCTimeZone()), level,
      Printable(message));
  std::fputs(line.c_str(), stderr);
}

}  // namespace

void LogInfo(std::string_view message) { Log("info", message); }
void LogWarning(std::string_view message) { Log("warning", message); }

}  // namespace erun::status
