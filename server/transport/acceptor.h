#ifndef SERVER_TRANSPORT_ACCEPTOR_H_
#define SERVER_TRANSPORT_ACCEPTOR_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "absl/status/statusor.h"
#include "server/transport/connections.h"
#include "server/transport/listener.h"

namespace erun::status {

// A listening socket, and the thread that accepts from it until this is gone.
class Acceptor {
 public:
  // Takes over a non-blocking socket. It runs on the acceptor's thread.
  using Serve = std::function<void(int, std::shared_ptr<Connection>)>;

  // `protocol` names the listener in the error.
  static absl::StatusOr<std::unique_ptr<Acceptor>> Listen(
      std::string_view protocol, const Address& address);
  ~Acceptor();

  // The one that was picked, if 0 was asked for.
  uint16_t port() const;

  // Gives `serve` each socket that `connections` has room for, and closes the
  // others. A connection's peer is its Address, as text.
  void Start(Connections& connections, Serve serve);

 private:
  explicit Acceptor(int socket) : socket_(socket) {}

  const int socket_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_ACCEPTOR_H_
