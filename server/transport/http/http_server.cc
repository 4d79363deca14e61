#include "server/transport/http/http_server.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <boost/asio/post.hpp>
#include <deque>
#include <optional>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/transport/acceptor.h"
#include "server/transport/http/http_connection.h"

namespace erun::status {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = HttpConnection::Clock;

constexpr std::chrono::milliseconds kSweepInterval(500);
constexpr std::chrono::seconds kStopGrace(2);

// A thread, and the connections that it serves.
class Worker {
 public:
  explicit Worker(const HttpConnection::Shared& shared) : shared_(shared) {
    Sweep();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Worker() { thread_.join(); }

  // Takes over a socket. Never call it after Stop().
  void Adopt(int descriptor, std::shared_ptr<Connection> counted) {
    asio::post(io_, [this, descriptor, counted = std::move(counted)] {
      HttpConnection::Socket socket(io_.get_executor());
      // The protocol matters only for reading addresses, which nothing does.
      error_code error;
      std::ignore = socket.assign(tcp::v4(), descriptor, error);
      if (error) {
        close(descriptor);
        return;
      }
      const auto connection = std::make_shared<HttpConnection>(
          std::move(socket), counted, shared_,
          [this](HttpConnection* closed) { connections_.erase(closed); });
      connections_[connection.get()] = connection;
      connection->Start();
    });
  }

  // Lets the thread end, once the answers in progress are sent.
  void Stop() {
    asio::post(io_, [this] {
      stop_by_ = Clock::now() + kStopGrace;
      for (const auto& connection : AllConnections()) connection->Drain();
      sweep_.cancel();
    });
  }

 private:
  // A copy, since closing a connection takes it out of the map.
  std::vector<std::shared_ptr<HttpConnection>> AllConnections() const {
    std::vector<std::shared_ptr<HttpConnection>> all;
    all.reserve(connections_.size());
    for (const auto& [key, connection] : connections_) {
      all.push_back(connection);
    }
    return all;
  }

  // One timer for all the time-outs, so that a request sets none.
  void Sweep() {
    const Clock::time_point now = Clock::now();
    for (const auto& connection : AllConnections()) {
      connection->Expire(now);
      if (stop_by_ && now > *stop_by_) connection->Close();
    }
    if (stop_by_ && connections_.empty()) return;
    sweep_.expires_after(stop_by_ ? kSweepInterval / 50 : kSweepInterval);
    sweep_.async_wait([this](const error_code&) { Sweep(); });
  }

  const HttpConnection::Shared shared_;
  asio::io_context io_{1};
  asio::steady_timer sweep_{io_};
  std::unordered_map<HttpConnection*, std::shared_ptr<HttpConnection>>
      connections_;
  std::optional<Clock::time_point> stop_by_;
  std::thread thread_;
};

size_t WorkerCount() {
  cpu_set_t cores;
  const int allowed =
      sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::min(allowed, 4);
}

class RunningServer : public HttpServer {
 public:
  explicit RunningServer(size_t max_connections)
      : connections_(max_connections) {}

  ~RunningServer() override {
    acceptor_ = nullptr;
    for (Worker& worker : workers_) worker.Stop();
  }

  absl::Status Listen(const Listener& listener, HttpHandler& handler,
                      Backlog& backlog) {
    if (listener.tls != nullptr) {
      tls_.emplace(asio::ssl::context::tls_server);
      SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
      listener.tls->Serve(tls_->native_handle());
    }
    auto acceptor = Acceptor::Listen("HTTP", listener.address);
    if (!acceptor.ok()) return acceptor.status();
    acceptor_ = *std::move(acceptor);
    address_ = {listener.address.ip, acceptor_->port()};
    const HttpConnection::Shared shared = {tls_ ? &*tls_ : nullptr, handler,
                                           connections_, backlog};
    for (size_t i = WorkerCount(); i > 0; --i) workers_.emplace_back(shared);
    acceptor_->Start(connections_, [this](int socket,
                                          std::shared_ptr<Connection> counted) {
      workers_[accepted_++ % workers_.size()].Adopt(socket, std::move(counted));
    });
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

 private:
  Connections connections_;
  std::optional<asio::ssl::context> tls_;
  std::deque<Worker> workers_;
  size_t accepted_ = 0;
  std::unique_ptr<Acceptor> acceptor_;
  Address address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const Listener& listener, HttpHandler& handler, Backlog& backlog) {
  auto server = std::make_unique<RunningServer>(listener.max_connections);
  if (absl::Status status = server->Listen(listener, handler, backlog);
      !status.ok()) {
    return status;
  }
  return server;
}

}  // namespace erun::status
