#include "server/transport/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/text.h"

namespace erun::status {
namespace {

using AddressInfo = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

absl::StatusOr<AddressInfo> Resolve(const Address& address) {
  const addrinfo hints = {.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(address.ip.c_str(), absl::StrCat(address.port).c_str(),
                      &hints, &found)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot resolve ", Quote(address.ip), ": ", gai_strerror(error)));
  }
  return AddressInfo(found, freeaddrinfo);
}

}  // namespace

absl::StatusOr<Address> Address::Parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == text.npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      !std::in_range<uint16_t>(port)) {
    return absl::InvalidArgumentError(Quote(text) + " is not HOST:PORT");
  }
  const std::string_view host =
      absl::StripSuffix(absl::StripPrefix(text.substr(0, colon), "["), "]");
  Address address = {std::string(host.empty() ? "0.0.0.0" : host),
                     static_cast<uint16_t>(port)};
  const absl::StatusOr<AddressInfo> info = Resolve(address);
  if (!info.ok()) return info.status();
  char ip[NI_MAXHOST] = "";
  getnameinfo((*info)->ai_addr, (*info)->ai_addrlen, ip, sizeof ip, nullptr, 0,
              NI_NUMERICHOST);
  address.ip = ip;
  return address;
}

std::string Address::ToString() const {
  return absl::StrContains(ip, ':') ? absl::StrCat("[", ip, "]:", port)
                                    : absl::StrCat(ip, ":", port);
}

absl::Status WhyNotListening(std::string_view protocol,
                             const Address& address) {
  const absl::StatusOr<AddressInfo> info = Resolve(address);
  if (!info.ok()) return info.status();
  const int probe = socket((*info)->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool bound =
      probe >= 0 && bind(probe, (*info)->ai_addr, (*info)->ai_addrlen) == 0;
  const std::string cause =
      bound ? "see the log above" : std::generic_category().message(errno);
  if (probe >= 0) close(probe);
  return absl::UnavailableError(absl::StrCat(
      "cannot listen for ", protocol, " on ", address.ToString(), ": ", cause));
}

}  // namespace erun::status
