#ifndef SERVER_BASE_LOOPBACK_H_
#define SERVER_BASE_LOOPBACK_H_

#include <string_view>

namespace erun::status {

// Whether `host`, a name or an IP address without brackets, is this machine's
// loopback whatever DNS says.
bool IsLoopback(std::string_view host);

}  // namespace erun::status

#endif  // SERVER_BASE_LOOPBACK_H_
