#include "client/cli/commands/environment_commands.h"

#include <iostream>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "client/cli/connect/client.h"
#include "client/cli/render/environment_text.h"
#include "client/cli/render/print.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/service/edge/edge_backend.h"
#include "server/service/service.h"
#include "server/transport/mcp/mcp_stdio.h"

namespace erun::status::cli {
namespace {

using Api = v1::StatusServiceApi;

constexpr Flag kPreview = {
    "--preview", "",
    "Run no command. That skips the deploy diagnosis, so a failed deploy can "
    "read running",
    Flag::kSwitch};
constexpr Flag kRefreshCloud = {
    "--refresh-cloud", "",
    "Read power states and provider statuses through the aws CLI",
    Flag::kSwitch};
constexpr Flag kDiagnosisTimeout = {
    "--diagnosis-timeout", "DURATION",
    "How long helm, kubectl or aws may take (default 10s)", Flag::kDuration};

absl::StatusOr<EdgeOptions> OptionsOf(const Invocation& in) {
  for (const Flag& flag : {kRefreshCloud, kDiagnosisTimeout}) {
    if (in.Has(flag.name) && !in.remote.address.empty()) {
      return Error(ErrorCode::kInvalidArgument,
                   std::string(flag.name) +
                       " is for local files; a server has its own setting");
    }
  }
  EdgeOptions options = {.refresh_cloud = in.Has(kRefreshCloud.name)};
  options.diagnosis_timeout =
      in.Duration(kDiagnosisTimeout.name).value_or(options.diagnosis_timeout);
  if (options.diagnosis_timeout <= absl::ZeroDuration()) {
    return Error(ErrorCode::kInvalidArgument,
                 "--diagnosis-timeout must be greater than zero");
  }
  return options;
}

// Runs an RPC about one environment.
template <typename Request>
absl::Status AskAbout(const Invocation& in, const json::Method& method,
                      google::protobuf::Message* response) {
  absl::StatusOr<EdgeOptions> options = OptionsOf(in);
  if (!options.ok()) return options.status();
  const Target target = in.NamedTarget();
  Request request;
  request.set_tenant(target.tenant);
  request.set_environment_id(target.environment);
  request.set_preview(in.Has(kPreview.name));
  return Ask(in, method, request, response, *std::move(options));
}

absl::Status Environment(Invocation& in) {
  v1::EnvironmentReadModel model;
  absl::Status status =
      AskAbout<v1::GetReadModelRequest>(in, Api::kGetReadModel, &model);
  if (!status.ok()) return status;
  if (in.json) {
    PrintJson(json::Encode(model));
  } else {
    std::cout << ReadModelText(model, Terminal::OfStdout());
  }
  return absl::OkStatus();
}

absl::Status Explain(Invocation& in) {
  v1::Explanation why;
  absl::Status status =
      AskAbout<v1::GetExplanationRequest>(in, Api::kGetExplanation, &why);
  if (!status.ok()) return status;
  if (in.json) {
    PrintJson(json::Encode(why));
  } else {
    std::cout << ExplanationText(why, absl::Now(), Terminal::OfStdout());
  }
  return absl::OkStatus();
}

absl::Status List(Invocation& in) {
  absl::StatusOr<EdgeOptions> options = OptionsOf(in);
  if (!options.ok()) return options.status();
  v1::ListResult listing;
  absl::Status status = Ask(in, Api::kGetListing, v1::GetListingRequest(),
                            &listing, *std::move(options));
  if (!status.ok()) return status;

  const Visibility shown = {in.target.tenant, in.target.environment};
  erase_if(*listing.mutable_tenants(), [&](const v1::ListTenantResult& tenant) {
    return !shown.ShowsTenant(tenant.name());
  });
  for (v1::ListTenantResult& tenant : *listing.mutable_tenants()) {
    erase_if(*tenant.mutable_environments(), [&](const auto& environment) {
      return !shown.Shows({tenant.name(), environment.name()});
    });
  }
  if (in.json) {
    PrintJson(json::Encode(listing));
  } else {
    std::cout << ListingText(listing, Terminal::OfStdout());
  }
  return absl::OkStatus();
}

absl::Status Mcp(Invocation& in) {
  absl::StatusOr<EdgeOptions> options = OptionsOf(in);
  if (!options.ok()) return options.status();
  options->bound = in.NamedTarget();
  Service service(NewEdgeBackend(*std::move(options)));
  ServeMcpOnStdio(service);
  service.Stop();
  return absl::OkStatus();
}

}  // namespace

Commands EnvironmentCommands() {
  return {
      {.name = "list",
       .summary = "List erun's tenants and environments",
       .details = "--tenant and --environment narrow the list.",
       .flags = {kRefreshCloud, kDiagnosisTimeout},
       .action = List},
      {.name = "environment",
       .summary = "Show what one environment is doing",
       .details = R"(
The state is running, idle, deploy-failed, stopped or unknown. With no target
named, the environment is the one that erun would use in this folder.

Examples:
  erun-status environment
  erun-status environment --tenant acme --environment dev --preview --json)",
       .flags = {kPreview, kRefreshCloud, kDiagnosisTimeout},
       .action = Environment},
      {.name = "explain",
       .summary = "Show why an environment has its state",
       .details = R"(
Shows each signal, whether and when it was observed, the rule that decided and
what can be done about it.)",
       .flags = {kPreview, kRefreshCloud, kDiagnosisTimeout},
       .action = Explain},
      {.name = "mcp",
       .summary = "Serve the MCP tools on stdin and stdout",
       .details = R"(
For an MCP client to start. It serves the tools `environment` and `ai_sessions`
from local files, until stdin ends.)",
       .flags = {kRefreshCloud, kDiagnosisTimeout},
       .action = Mcp,
       .local_only = true},
  };
}

}  // namespace erun::status::cli
