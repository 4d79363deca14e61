#ifndef CLIENT_CLI_RELAY_H_
#define CLIENT_CLI_RELAY_H_

#include <functional>
#include <string_view>

#include "server/base/file.h"

namespace erun::status::cli {

struct Pipe {
  // Neither end is inherited by a child. Throws StoreError.
  static Pipe Open();

  Descriptor in;   // For writing.
  Descriptor out;  // For reading.
};

// Copies bytes as they come, showing each to `see` first, until either end is
// closed. It then closes both, so that each side learns of it as it would with
// no relay between them. Once `stop` is readable, it copies only what is there
// already.
void Relay(Descriptor from, Descriptor to, int stop,
           const std::function<void(std::string_view)>& see);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RELAY_H_
