// Which addresses a notification may go to. Pure functions.
#ifndef SERVER_NOTIFY_ADDRESS_RULE_H_
#define SERVER_NOTIFY_ADDRESS_RULE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace erun::status::notify {

// An IPv6 address, or an IPv4 one as ::ffff:A.B.C.D.
using IpAddress = std::array<uint8_t, 16>;

std::optional<IpAddress> ParseIpAddress(std::string_view text);

struct Network {
  // Reads `10.0.0.0/8`, `fd00::/8` or one address.
  static std::optional<Network> Parse(std::string_view text);

  bool Contains(const IpAddress& address) const;

  IpAddress base;
  int bits;
};

// Whether an address is one of the internet's, and not private, local or
// reserved.
bool IsPublic(const IpAddress& address);

struct AddressRule {
  // Returns why a connection is refused, without naming the address, or "".
  std::string_view Refusal(const IpAddress& address, bool encrypted) const;

  // Set where the URLs are not the operator's own.
  bool public_only = false;
  std::vector<Network> allowed;
};

}  // namespace erun::status::notify

#endif  // SERVER_NOTIFY_ADDRESS_RULE_H_
