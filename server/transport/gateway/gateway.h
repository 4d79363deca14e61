#ifndef SERVER_TRANSPORT_GATEWAY_GATEWAY_H_
#define SERVER_TRANSPORT_GATEWAY_GATEWAY_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "server/transport/gateway/router.h"
#include "server/transport/http/http_exchange.h"
#include "server/transport/rpc.h"

namespace erun::status {

inline constexpr std::string_view kJsonType = "application/json";

// If so, a 401 means that the token is bad, not that it is missing (RFC 6750).
bool HasBearerToken(const HttpExchange& exchange);

// Returns the header line that goes with a 401.
std::string_view Challenge(const HttpExchange& exchange);

// Answers with the error's HTTP status and JSON body. `status` overrides the
// former, and `headers` is as in HttpResponse.
void RespondWithError(HttpExchange& exchange, const absl::Status& error,
                      std::string_view headers = "", int status = 0);

// Answers 405. `allowed` is as an `Allow` header has it.
void RefuseMethod(HttpExchange& exchange, std::string_view allowed);

// Serves the route table as HTTP and JSON.
class Gateway {
 public:
  explicit Gateway(const Application& application);

  // Answers any request, with 404 or 405 if no route has it.
  void Handle(const std::shared_ptr<HttpExchange>& exchange,
              std::string_view path) const;

 private:
  // Runs a call whose caller is known.
  void Serve(std::shared_ptr<HttpExchange> exchange,
             std::unique_ptr<Rpc> rpc) const;
  void Reply(HttpExchange& exchange, const Rpc& rpc,
             const absl::Status& status) const;

  const Application application_;
  const Router router_;
};

}  // namespace erun::status

#endif  // SERVER_TRANSPORT_GATEWAY_GATEWAY_H_
