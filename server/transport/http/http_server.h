#ifndef SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_
#define SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "server/transport/backlog.h"
#include "server/transport/http/http_exchange.h"
#include "server/transport/listener.h"

namespace erun::status {

// An HTTP/1.1 and HTTP/2 server with a thread for each core. Destroying it
// sends the answers that are ready and closes every connection; complete the
// handler's calls first.
class HttpServer {
 public:
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const Listener& listener, HttpHandler& handler, Backlog& backlog);
  virtual ~HttpServer() = default;

  // With the port that was picked, if 0 was asked for.
  virtual const Address& address() const = 0;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_
