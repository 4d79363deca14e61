#include "server/agents/own_file.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "server/base/store_error.h"

namespace erun::status::agents {

std::vector<JsonObject> OwnFile::LinesWith(std::string_view word) const {
  std::vector<JsonObject> lines;
  const std::string_view all = text;
  for (size_t found = all.find(word); found != all.npos;) {
    const size_t start = all.rfind('\n', found) + 1;
    const size_t end = all.find('\n', found);
    try {
      lines.emplace_back(all.substr(start, end - start));
    } catch (const StoreError&) {
      // The first line may be cut, and the last unfinished.
    }
    found = all.find(word, end);
  }
  return lines;
}

Instant OwnFile::HeldAt(std::optional<Instant> since) const {
  return std::max(since.value_or(Instant()), now - kOwnFileLag);
}

}  // namespace erun::status::agents
