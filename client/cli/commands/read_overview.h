// How a command reads the overview, once or as it changes.
#ifndef CLIENT_CLI_COMMANDS_READ_OVERVIEW_H_
#define CLIENT_CLI_COMMANDS_READ_OVERVIEW_H_

#include <functional>
#include <iostream>

#include "client/cli/connect/client.h"
#include "client/cli/connect/follow.h"
#include "client/cli/connect/mirror.h"
#include "client/cli/render/text.h"
#include "erun/status/v1/service.json.h"

namespace erun::status::cli {

using OnMessage = std::function<bool(const v1::WatchResponse&)>;
using OnLost = std::function<void(const absl::Status&)>;

inline Visibility ShownBy(const Invocation& in) {
  return {in.target.tenant, in.target.environment};
}

// For a command that ends before a diagnosis could, or has no use for one.
inline EdgeOptions WithoutDiagnoses(const Invocation& in) {
  EdgeOptions options = {.bound = in.target};
  options.overview_diagnoses = false;
  return options;
}

inline absl::StatusOr<v1::Overview> AskOverview(const Invocation& in) {
  v1::GetOverviewRequest request;
  request.set_tenant(in.target.tenant);
  v1::Overview overview;
  absl::Status status = Ask(in, v1::StatusServiceApi::kGetOverview, request,
                            &overview, WithoutDiagnoses(in));
  if (!status.ok()) return status;
  Narrow(ShownBy(in), overview);
  return overview;
}

inline absl::Status FollowOverview(const Invocation& in,
                                   const EdgeOptions& local,
                                   absl::Time deadline,
                                   const OnMessage& on_message,
                                   const OnLost& on_lost) {
  v1::WatchRequest request;
  request.set_tenant(in.target.tenant);
  return Follow(request, deadline,
                {.connect = [&] { return Connect(in, local); },
                 .on_message =
                     [&](v1::WatchResponse message) {
                       Narrow(ShownBy(in), message);
                       return on_message(message);
                     },
                 .on_lost = on_lost});
}

inline void WarnOfOutage(const absl::Status& cause) {
  std::cerr << "disconnected, trying again: " << Inert(cause.message()) << '\n';
}

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_COMMANDS_READ_OVERVIEW_H_
