// How an edge is told from others.
#ifndef SERVER_UPLINK_IDENTITY_H_
#define SERVER_UPLINK_IDENTITY_H_

#include <string>

#include "server/base/file.h"
#include "server/base/target.h"

namespace erun::status {

// Returns 128 random bits, in hexadecimal.
std::string RandomId();

std::string MachineName();

// An id that is this process's alone for as long as it holds `lock`.
struct EdgeId {
  std::string text;
  Descriptor lock;
};

// Returns the id that the last edge with this binding had in this home, unless
// that one still runs. Throws StoreError.
EdgeId ClaimEdgeId(const Target& bound);

}  // namespace erun::status

#endif  // SERVER_UPLINK_IDENTITY_H_
