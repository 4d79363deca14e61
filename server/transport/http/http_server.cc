#include "server/transport/http/http_server.h"

#include <sched.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/post.hpp>
#include <deque>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/transport/http/http_connection.h"

namespace erun::status {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = HttpConnection::Clock;

constexpr std::chrono::milliseconds kSweepInterval(500);
constexpr std::chrono::milliseconds kAcceptBackOff(50);
constexpr std::chrono::seconds kStopGrace(2);

// A thread, and the connections that it serves.
class Worker {
 public:
  Worker(size_t max_connections, asio::ssl::context* tls, HttpHandler& handler)
      : max_connections_(max_connections), tls_(tls), handler_(handler) {
    Sweep();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Worker() { thread_.join(); }

  asio::io_context::executor_type executor() { return io_.get_executor(); }

  // Takes a socket that was opened on this worker's executor.
  void Adopt(HttpConnection::Socket socket) {
    asio::dispatch(io_, [this, socket = std::move(socket)]() mutable {
      if (stop_by_ ||
          (connections_.size() >= max_connections_ && !MakeRoom())) {
        return;
      }
      const auto connection = std::make_shared<HttpConnection>(
          std::move(socket), tls_, handler_,
          [this](HttpConnection* closed) { connections_.erase(closed); });
      connections_[connection.get()] = connection;
      connection->Start();
    });
  }

  // Lets the thread end, once the answers in progress are sent.
  void Stop() {
    asio::post(io_, [this] {
      stop_by_ = Clock::now() + kStopGrace;
      for (const auto& connection : Connections()) connection->Drain();
      sweep_.cancel();
    });
  }

 private:
  // A copy, since closing a connection takes it out of the map.
  std::vector<std::shared_ptr<HttpConnection>> Connections() const {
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
    for (const auto& connection : Connections()) {
      connection->Expire(now);
      if (stop_by_ && now > *stop_by_) connection->Close();
    }
    if (stop_by_ && connections_.empty()) return;
    sweep_.expires_after(stop_by_ ? kSweepInterval / 50 : kSweepInterval);
    sweep_.async_wait([this](const error_code&) { Sweep(); });
  }

  // Closes the connection that has waited longest for a request, so that idle
  // and slow clients cannot keep others out.
  bool MakeRoom() {
    HttpConnection* oldest = nullptr;
    for (const auto& [connection, owner] : connections_) {
      if (connection->waiting_since() &&
          (oldest == nullptr ||
           connection->waiting_since() < oldest->waiting_since())) {
        oldest = connection;
      }
    }
    if (oldest != nullptr) oldest->Close();
    return oldest != nullptr;
  }

  const size_t max_connections_;
  asio::ssl::context* const tls_;
  HttpHandler& handler_;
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
  ~RunningServer() override {
    if (acceptor_thread_.joinable()) {
      io_.stop();
      acceptor_thread_.join();
      // An accept in progress holds a socket of a worker's, so must end first.
      acceptor_.close();
      io_.restart();
      io_.run();
    }
    for (Worker& worker : workers_) worker.Stop();
  }

  absl::Status Listen(const Listener& listener, HttpHandler& handler) {
    try {
      if (listener.tls) UseTls(*listener.tls);
    } catch (const boost::system::system_error& error) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cannot use the TLS certificate and key: ", error.code().message()));
    }
    try {
      acceptor_ = tcp::acceptor(
          io_,
          {asio::ip::make_address(listener.address.ip), listener.address.port});
    } catch (const boost::system::system_error&) {
      return WhyNotListening("HTTP", listener.address);
    }
    address_ = {listener.address.ip, acceptor_.local_endpoint().port()};
    const size_t count = WorkerCount();
    while (workers_.size() < count) {
      workers_.emplace_back(
          std::max<size_t>(listener.max_connections / count, 1),
          tls_ ? &*tls_ : nullptr, handler);
    }
    Accept();
    acceptor_thread_ = std::thread([this] { io_.run(); });
    return absl::OkStatus();
  }

  const Address& address() const override { return address_; }

 private:
  void UseTls(const TlsIdentity& identity) {
    tls_.emplace(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(tls_->native_handle(), TLS1_2_VERSION);
    // An encrypted key is an error, not a prompt.
    tls_->set_password_callback([](size_t, auto) { return ""; });
    tls_->use_certificate_chain(asio::buffer(identity.certificates));
    tls_->use_private_key(asio::buffer(identity.key), asio::ssl::context::pem);
    if (SSL_CTX_check_private_key(tls_->native_handle()) != 1) {
      throw boost::system::system_error(static_cast<int>(ERR_get_error()),
                                        asio::error::get_ssl_category());
    }
  }

  void Accept() {
    if (!acceptor_.is_open()) return;
    Worker& worker = workers_[accepted_++ % workers_.size()];
    auto accepted = [this, &worker](const error_code& error,
                                    HttpConnection::Socket socket) {
      if (!error) worker.Adopt(std::move(socket));
      // Most likely no descriptor is left, and trying at once would spin.
      if (error && acceptor_.is_open()) {
        std::this_thread::sleep_for(kAcceptBackOff);
      }
      Accept();
    };
    acceptor_.async_accept(worker.executor(), std::move(accepted));
  }

  std::optional<asio::ssl::context> tls_;
  std::deque<Worker> workers_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  size_t accepted_ = 0;
  std::thread acceptor_thread_;
  Address address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const Listener& listener, HttpHandler& handler) {
  auto server = std::make_unique<RunningServer>();
  if (absl::Status status = server->Listen(listener, handler); !status.ok()) {
    return status;
  }
  return server;
}

}  // namespace erun::status
