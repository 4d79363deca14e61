// The limits on a request, on every surface.
#ifndef SERVER_TRANSPORT_LIMITS_H_
#define SERVER_TRANSPORT_LIMITS_H_

#include <cstddef>

namespace erun::status {

inline constexpr size_t kMaxBodyBytes = 1 << 20;
inline constexpr size_t kMaxHeaderBytes = 16 << 10;

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_LIMITS_H_
