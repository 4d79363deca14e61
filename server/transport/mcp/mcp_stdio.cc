#include "server/transport/mcp/mcp_stdio.h"

#include <iostream>
#include <limits>
#include <string>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/transport/limits.h"
#include "server/transport/mcp/mcp.h"

namespace erun::status {
namespace {

// Writes replies to stdout, from any thread, and counts those still owed.
class Replies {
 public:
  void Expect() {
    const absl::MutexLock lock(mutex_);
    ++owed_;
  }

  void Send(const McpReply& reply) {
    const absl::MutexLock lock(mutex_);
    if (!reply.json.empty()) std::cout << reply.json << '\n' << std::flush;
    --owed_;
  }

  void AwaitAll() {
    const absl::MutexLock lock(
        mutex_,
        absl::Condition(+[](size_t* owed) { return *owed == 0; }, &owed_));
  }

 private:
  absl::Mutex mutex_;
  size_t owed_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

void ServeMcpOnStdio(Service& service) {
  Replies replies;
  const auto reply = [&](const McpReply& message) { replies.Send(message); };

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
    replies.Expect();
    if (too_long) {
      std::cin.clear(std::cin.rdstate() & std::ios::badbit);
      std::cin.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
      reply(McpRefusal(Error(
          ErrorCode::kTooLarge,
          absl::StrCat("the message is over ", kMaxBodyBytes, " bytes"))));
    } else {
      HandleMcp(service, nullptr, {.caller = Caller::Unrestricted()}, line,
                std::nullopt, reply);
    }
  }
  replies.AwaitAll();
}

}  // namespace erun::status
