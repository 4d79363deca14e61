#include "server/service/backend.h"

#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace erun::status {
namespace {

absl::Status EdgeOnly(std::string_view what) {
  return Error(ErrorCode::kUnsupported,
               absl::StrCat(what,
                            " is edge-only: it needs the environment's own "
                            "files and cluster, so ask that environment's "
                            "server"));
}

absl::Status HostedOnly() {
  return Error(ErrorCode::kUnsupported,
               "the registry is hosted-only: this server reads erun's config, "
               "and was started without --database-url");
}

}  // namespace

void Backend::GetReadModel(const Call&, const v1::GetReadModelRequest&,
                           v1::EnvironmentReadModel*, Done done) {
  done(EdgeOnly("the read model"));
}

void Backend::GetExplanation(const Call&, const v1::GetExplanationRequest&,
                             v1::Explanation*, Done done) {
  done(EdgeOnly("the explanation"));
}

void Backend::GetListing(const Call&, v1::ListResult*, Done done) {
  done(EdgeOnly("the listing"));
}

void Backend::CreateEnvironment(const Call&,
                                const v1::CreateEnvironmentRequest&,
                                v1::RegisteredEnvironment*, Done done) {
  done(HostedOnly());
}

void Backend::ListEnvironments(const Call&, v1::ListEnvironmentsResponse*,
                               Done done) {
  done(HostedOnly());
}

void Backend::GetEnvironment(const Call&, std::string_view,
                             v1::RegisteredEnvironment*, Done done) {
  done(HostedOnly());
}

void Backend::DeleteEnvironment(const Call&, std::string_view, Done done) {
  done(HostedOnly());
}

}  // namespace erun::status
