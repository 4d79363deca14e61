// Finds which local user is at the other end of a TCP connection, so that a
// server without authentication can serve only its own user.
#include "server/platform/socket_owner.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "server/base/file.h"

namespace erun::status {
namespace {

// An address as an IPv6 socket has it, in network byte order. An IPv4 address
// is mapped, as in ::ffff:127.0.0.1.
struct Endpoint {
  explicit Endpoint(const sockaddr_storage& address) {
    if (address.ss_family == AF_INET) {
      const auto& v4 = reinterpret_cast<const sockaddr_in&>(address);
      words = {0, 0, htonl(0xffff), v4.sin_addr.s_addr};
      port = v4.sin_port;
    } else {
      const auto& v6 = reinterpret_cast<const sockaddr_in6&>(address);
      std::memcpy(words.data(), &v6.sin6_addr, sizeof words);
      port = v6.sin6_port;
    }
  }

  bool is_v4() const {
    return words[0] == 0 && words[1] == 0 && words[2] == htonl(0xffff);
  }

  // Spells the address as /proc/net/tcp6 or /proc/net/tcp does.
  std::string ProcText(bool as_v6) const {
    char text[48];
    std::snprintf(text, sizeof text, "%08X%08X%08X%08X:%04X", words[0],
                  words[1], words[2], words[3], ntohs(port));
    // The IPv4 form is the last word and the port, so skip three words of eight
    // digits.
    return as_v6 ? text : text + 24;
  }

  std::array<uint32_t, 4> words;
  uint16_t port;
};

// A socket that its owner has closed lingers with no inode. The kernel may then
// report it as root's, so its user must not be believed.
SocketOwner IfStillOpen(uid_t user, uint64_t inode) {
  return inode != 0 ? SocketOwner{user} : SocketOwner{};
}

}  // namespace

// Asks the kernel's socket diagnostics for the socket whose own address is
// `from` and whose peer is `to`.
std::optional<SocketOwner> SocketOwnerByNetlink(const sockaddr_storage& from,
                                                const sockaddr_storage& to) {
  // Each thread keeps its netlink socket, because opening and closing one costs
  // far more than the query. The sequence number ties a reply to its request.
  thread_local Descriptor kernel;
  thread_local uint32_t sequence = 0;
  if (!kernel) {
    kernel = Descriptor(
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  }
  const Endpoint source(from), destination(to);
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request = {{.nlmsg_len = sizeof request,
                .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                .nlmsg_flags = NLM_F_REQUEST,
                .nlmsg_seq = ++sequence},
               {.sdiag_family = AF_INET6, .sdiag_protocol = IPPROTO_TCP}};
  // Given two mapped addresses, the kernel finds an IPv4 socket too.
  inet_diag_sockid& id = request.body.id;
  std::memcpy(id.idiag_src, source.words.data(), sizeof id.idiag_src);
  std::memcpy(id.idiag_dst, destination.words.data(), sizeof id.idiag_dst);
  id.idiag_sport = source.port;
  id.idiag_dport = destination.port;
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply = {};
  // The kernel replies during send(), so recv() need not wait. If no connected
  // socket matches, the kernel returns a listening socket, which the check of
  // the destination port rejects.
  if (!kernel || send(kernel.get(), &request, sizeof request, 0) < 0 ||
      recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply ||
      reply.header.nlmsg_seq != sequence ||
      reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
      reply.body.id.idiag_dport != destination.port) {
    return std::nullopt;
  }
  return IfStillOpen(reply.body.idiag_uid, reply.body.idiag_inode);
}

// Finds the same socket in /proc/net. That is slower, but works where netlink's
// diagnostics do not, as under gVisor.
std::optional<SocketOwner> SocketOwnerByProc(const sockaddr_storage& from,
                                             const sockaddr_storage& to) {
  const Endpoint source(from), destination(to);
  // A client may reach an IPv4 address through an IPv6 socket, as Java does.
  for (const bool as_v6 : {true, false}) {
    if (!as_v6 && !source.is_v4()) break;
    const std::string pair =
        ' ' + source.ProcText(as_v6) + ' ' + destination.ProcText(as_v6) + ' ';
    std::ifstream table(as_v6 ? "/proc/net/tcp6" : "/proc/net/tcp");
    for (std::string line; std::getline(table, line);) {
      const size_t found = line.find(pair);
      if (found == std::string::npos) continue;
      std::string state, queues, timer, retransmits, probes;
      uid_t user = 0;
      uint64_t inode = 0;
      std::istringstream(line.substr(found + pair.size())) >> state >> queues >>
          timer >> retransmits >> user >> probes >> inode;
      return IfStillOpen(user, inode);
    }
  }
  return std::nullopt;
}

std::optional<uid_t> PeerUser(int socket) {
  sockaddr_storage peer = {}, own = {};
  socklen_t peer_size = sizeof peer, own_size = sizeof own;
  if (getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &peer_size) !=
          0 ||
      getsockname(socket, reinterpret_cast<sockaddr*>(&own), &own_size) != 0) {
    return std::nullopt;
  }
  std::optional<SocketOwner> owner = SocketOwnerByNetlink(peer, own);
  if (!owner) owner = SocketOwnerByProc(peer, own);
  return owner ? owner->user : std::nullopt;
}

}  // namespace erun::status
