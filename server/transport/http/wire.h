// What the HTTP/1 and HTTP/2 sides of the server share.
#ifndef SERVER_TRANSPORT_HTTP_WIRE_H_
#define SERVER_TRANSPORT_HTTP_WIRE_H_

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "server/transport/backlog.h"
#include "server/transport/connections.h"
#include "server/transport/http/http_exchange.h"

namespace erun::status {

// A client's socket, with or without TLS.
struct Wire {
  using Executor = boost::asio::io_context::executor_type;
  // Naming the executor's type saves a type-erased copy at each operation.
  using Socket = boost::asio::ip::tcp::socket::rebind_executor<Executor>::other;

  template <typename Done>
  void ReadSome(boost::asio::mutable_buffer space, Done done) {
    tls ? tls->async_read_some(space, std::move(done))
        : socket.async_read_some(space, std::move(done));
  }

  template <typename Done>
  void Write(const std::string& bytes, Done done) {
    const auto buffer = boost::asio::buffer(bytes);
    tls ? boost::asio::async_write(*tls, buffer, std::move(done))
        : boost::asio::async_write(socket, buffer, std::move(done));
  }

  // Closing with input unread would reset the connection, and lose what was
  // sent. So this comes first, and then the input is read to its end.
  void EndOutput() {
    boost::system::error_code ignored;
    std::ignore = socket.shutdown(Socket::shutdown_send, ignored);
  }

  void Close() {
    boost::system::error_code ignored;
    std::ignore = socket.close(ignored);
  }

  Socket socket;
  std::shared_ptr<Connection> counted;  // Its place in Connections.
  std::optional<boost::asio::ssl::stream<Socket&>> tls;
};

// A connection, as the thread that serves it sees it.
class Served {
 public:
  using Clock = std::chrono::steady_clock;

  virtual ~Served() = default;

  virtual void Start() = 0;
  virtual void Close() = 0;
  // Closes once the answers in progress, if any, are sent.
  virtual void Drain() = 0;
  // Gives up on whatever the client has kept waiting for too long.
  virtual void Expire(Clock::time_point now) = 0;
};

// What all of a thread's connections use. Each part outlives them.
struct Serving {
  HttpHandler& handler;
  Connections& connections;
  Backlog& backlog;
  // Each is called once for a connection. The first starts it.
  std::function<void(const std::shared_ptr<Served>&)> on_open;
  std::function<void(Served*)> on_close;
};

// How much output an answer may keep outside the backlog.
inline constexpr size_t kOutputBytes = 16 << 10;

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_HTTP_WIRE_H_
