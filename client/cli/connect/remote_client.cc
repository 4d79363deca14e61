#include "client/cli/connect/remote_client.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/log/globals.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/connect/endpoint.h"
#include "erun/status/v1/service.json.h"
#include "server/remote/channel.h"

namespace erun::status::cli {
namespace {

using google::protobuf::Message;

// Well beyond a diagnosis, which is the slowest thing that a server waits for.
constexpr absl::Duration kCallTimeout = absl::Minutes(2);
// A watch has a heartbeat every 15 s, and `wait` asks for an answer within 30
// s.
constexpr absl::Duration kSilence = absl::Seconds(35);

class RemoteClient final : public Client {
 public:
  explicit RemoteClient(Access access)
      : channel_(access.endpoint), token_(std::move(access.token)) {}

  absl::Status Invoke(const json::Method& method, const Message& request,
                      Message* response, absl::Time deadline) override {
    // A wait outlasts a silent server, as a watch does.
    const bool held = &method == &v1::StatusServiceApi::kWait;
    return channel_.Call(
        method, request, response,
        {.token = token_,
         .deadline = std::min(deadline, absl::Now() + kCallTimeout),
         .silence = held ? kSilence : kCallTimeout});
  }

  absl::Status Watch(const v1::WatchRequest& request,
                     const std::function<bool(const v1::WatchResponse&)>&
                         keep_going) override {
    v1::WatchResponse response;
    return channel_.Call(v1::StatusServiceApi::kWatch, request, &response,
                         {.token = token_,
                          .silence = kSilence,
                          .keep_going = [&] { return keep_going(response); }});
  }

 private:
  const Channel channel_;
  const std::string token_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> NewRemoteClient(const Remote& remote) {
  absl::StatusOr<Access> access = ResolveEndpoint(remote);
  if (!access.ok()) return access.status();
  // gRPC would log each failure that we report. GRPC_VERBOSITY overrides this.
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
  return std::make_unique<RemoteClient>(*std::move(access));
}

}  // namespace erun::status::cli
