#include "server/uplink/identity.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "server/base/text.h"
#include "server/home/folder.h"
#include "server/home/paths.h"

namespace erun::status {
namespace {

constexpr size_t kIdDigits = 32;

}  // namespace

std::string RandomId() {
  std::random_device random;
  std::string id;
  while (id.size() < kIdDigits) {
    absl::StrAppend(&id, absl::Hex(random(), absl::kZeroPad8));
  }
  return id;
}

std::string MachineName() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

EdgeId ClaimEdgeId(const Target& bound) {
  const std::string folder = StateHome() + "/erun-status/edges";
  MakeFolders(folder);
  for (int number = 1;; ++number) {
    const std::string path = absl::StrCat(folder, "/", bound.tenant, "+",
                                          bound.environment, "+", number);
    Descriptor file(
        open(path.c_str(), O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0644));
    if (!file) ThrowErrno("open", path);
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno == EWOULDBLOCK) continue;
      ThrowErrno("lock", path);
    }
    std::string id(Trim(ReadFile(path).value_or("")));
    if (id.size() != kIdDigits ||
        !std::ranges::all_of(id, absl::ascii_isxdigit)) {
      id = RandomId();
      // In place, to keep the lock.
      if (ftruncate(file.get(), 0) != 0 ||
          write(file.get(), id.data(), id.size()) < 0) {
        ThrowErrno("write", path);
      }
    }
    return {std::move(id), std::move(file)};
  }
}

}  // namespace erun::status
