#include "server/agents/failure_log.h"

#include <exception>
#include <optional>
#include <string>

#include "server/base/instant.h"
#include "server/base/text.h"
#include "server/home/folder.h"
#include "server/home/paths.h"

namespace erun::status::agents {

std::string FailureLogPath() { return CacheHome() + "/erun-status/hook.log"; }

void LogFailure(std::string_view message) noexcept {
  constexpr size_t kMaxBytes = 64 << 10;
  try {
    const std::string line = Instant{Instant::Now().seconds}.Format() + ' ' +
                             Printable(message.substr(0, 1000)) + '\n';
    UpdateFile(FailureLogPath(), [&](const std::optional<std::string>& old) {
      std::string log = old.value_or("") + line;
      if (log.size() > kMaxBytes) {
        log.erase(0, log.find('\n', log.size() - kMaxBytes) + 1);
      }
      return log;
    });
  } catch (const std::exception&) {
    // There is nowhere left to say so.
  }
}

}  // namespace erun::status::agents
