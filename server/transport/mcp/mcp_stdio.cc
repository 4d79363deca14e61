#include "server/transport/mcp/mcp_stdio.h"

#include <condition_variable>
#include <iostream>
#include <limits>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/transport/limits.h"
#include "server/transport/mcp/mcp.h"

namespace erun::status {

void ServeMcpOnStdio(Service& service) {
  std::mutex mutex;
  std::condition_variable answered;
  size_t pending = 0;
  const auto reply = [&](const McpReply& message) {
    const std::lock_guard lock(mutex);
    if (!message.json.empty()) std::cout << message.json << '\n' << std::flush;
    --pending;
    answered.notify_one();
  };

  std::cin.tie(nullptr);  // Other threads write to stdout.
  std::string buffer(kMaxBodyBytes + 1, '\0');
  while (!std::cin.eof() && !std::cin.bad()) {
    std::cin.getline(buffer.data(), std::ssize(buffer));
    const bool too_long = std::cin.fail() && !std::cin.eof();
    // The count includes the newline, if there was one.
    const std::string_view line =
        Trim({buffer.data(), static_cast<size_t>(std::cin.gcount()) -
                                 (std::cin.good() ? 1 : 0)});
    if (line.empty() && !too_long) continue;
    {
      const std::lock_guard lock(mutex);
      ++pending;
    }
    if (too_long) {
      std::cin.clear(std::cin.rdstate() & std::ios::badbit);
      std::cin.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      reply(McpRefusal(Error(
          ErrorCode::kTooLarge,
          absl::StrCat("the message is over ", kMaxBodyBytes, " bytes"))));
    } else {
      HandleMcp(service, nullptr, Caller::Unrestricted(), line, std::nullopt,
                reply);
    }
  }
  std::unique_lock lock(mutex);
  answered.wait(lock, [&] { return pending == 0; });
}

}  // namespace erun::status
