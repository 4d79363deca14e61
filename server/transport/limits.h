// The limits that every surface shares.
#ifndef SERVER_TRANSPORT_LIMITS_H_
#define SERVER_TRANSPORT_LIMITS_H_

#include <chrono>
#include <cstddef>

namespace erun::status {

inline constexpr size_t kMaxBodyBytes = 1 << 20;
inline constexpr size_t kMaxHeaderBytes = 16 << 10;

// Calls at once on one connection.
inline constexpr int kMaxStreams = 1024;

// From an HTTP request's first byte to its last.
inline constexpr std::chrono::seconds kRequestTimeout(10);
inline constexpr std::chrono::seconds kIdleTimeout(
    75);  // Above a usual proxy's 60.

// How long a client has to take a reply, or one message of a watch.
inline constexpr std::chrono::seconds kReplyTimeout(60);

// When a client that got LIMIT_EXCEEDED is told to try again.
inline constexpr std::chrono::seconds kRetryAfter(1);

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_LIMITS_H_
