#include "server/service/handlers.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proto/runtime/decoder.h"
#include "server/base/errors.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/home/session_id.h"
#include "server/resolve/session.h"
#include "server/service/borrow.h"
#include "server/service/event_calls.h"

namespace erun::status {
namespace {

using SessionsOr = absl::StatusOr<std::shared_ptr<const Sessions>>;

absl::Status EdgeOnly(std::string_view what) {
  return Error(ErrorCode::kUnsupported,
               absl::StrCat(what,
                            " is edge-only: it needs the environment's own "
                            "files and cluster, so ask that environment's "
                            "server"));
}

absl::Status HostedOnly(std::string_view what = "the registry") {
  return Error(ErrorCode::kUnsupported,
               absl::StrCat(what,
                            " is hosted-only: this server reads erun's "
                            "config, and was started without --database-url"));
}

absl::Status NoSubscriptions() {
  return Error(ErrorCode::kUnsupported,
               "subscriptions are hosted-only: an edge server takes its "
               "destinations from --notify and --notify-command");
}

std::string_view CleanText(std::string_view text) {
  return Trim(FirstBytes(Trim(text), kMaxTextBytes));
}

// Returns the report as a store takes it: trimmed, bounded and valid.
absl::StatusOr<v1::AISessionReport> Clean(const v1::AISessionReport& sent) {
  v1::AISessionReport report;
  report.set_session_id(Trim(sent.session_id()));
  report.set_tool(CleanText(sent.tool()));
  report.set_event(sent.event());
  if (sent.has_exit_code()) report.set_exit_code(sent.exit_code());
  report.set_exit_reason(CleanText(sent.exit_reason()));

  const auto invalid = [](std::string_view why) {
    return Error(ErrorCode::kInvalidBody, why);
  };
  if (report.session_id().empty()) return invalid("sessionId is required");
  if (const std::string flaw = SessionIdProblem(report.session_id());
      !flaw.empty()) {
    return invalid(flaw);
  }
  if (const int event = report.event();
      event == 0 || !v1::AISessionEvent_IsValid(event)) {
    return invalid(json::ParseEnum(v1::AISessionEvent_descriptor(),
                                   event == 0 ? "" : std::to_string(event),
                                   "event")
                       .status()
                       .message());
  }
  // PostgreSQL's text cannot hold it, and both stores take the same reports.
  if (absl::StrContains(sent.tool(), '\0') ||
      absl::StrContains(sent.exit_reason(), '\0')) {
    return invalid("tool and exitReason must not contain NUL");
  }
  return report;
}

void Fill(std::shared_ptr<const Sessions> sessions, const std::string& id,
          v1::AISessionsResult* response) {
  response->set_tenant(sessions->target.tenant);
  response->set_environment(sessions->target.environment);
  response->mutable_sessions()->Reserve(static_cast<int>(sessions->all.size()));
  for (const auto& session : sessions->all) {
    response->mutable_sessions()->UnsafeArenaAddAllocated(
        Borrow(session->status()));
  }
  if (!id.empty() && sessions->all.empty()) {
    v1::AISessionReport nothing;
    nothing.set_session_id(id);
    *response->add_sessions() = ResolveSession(nothing, absl::InfinitePast());
  }
  KeepAlive(std::move(sessions), *response);
}

void Fill(View view, v1::Overview* response) {
  for (const auto& environment : view) {
    auto& sessions = *(*response->add_environments() = environment->overview)
                          .mutable_sessions();
    sessions.Reserve(static_cast<int>(environment->sessions.size()));
    for (const auto& session : environment->sessions) {
      sessions.UnsafeArenaAddAllocated(Borrow(*session));
    }
  }
  KeepAlive(std::make_shared<View>(std::move(view)), *response);
}

}  // namespace

absl::StatusOr<Visibility> Handlers::Narrow(const Caller& caller,
                                            std::string_view tenant,
                                            std::string_view owner) const {
  Visibility visibility = backend_.VisibleTo(caller);
  // Owners come with uplinks. At an edge, all that can be seen is the caller's.
  if (backend_.uplinks() != nullptr) visibility.owner = Trim(owner);
  if (visibility.owner == "me") {
    if (caller.subject.empty()) {
      return Error(ErrorCode::kInvalidArgument,
                   "the owner cannot be `me`: the token has no subject");
    }
    visibility.owner = Printable(caller.subject);
  }
  tenant = Trim(tenant);
  if (tenant.empty()) return visibility;
  if (!visibility.ShowsTenant(tenant)) {
    return Error(ErrorCode::kNotFound,
                 "no such tenant exists: " + Quote(tenant));
  }
  visibility.tenant = tenant;
  return visibility;
}

void Handlers::ListAISessions(const v1::ListAISessionsRequest& request,
                              v1::AISessionsResult* response, const Call& call,
                              Done done) {
  std::string id(Trim(request.session()));
  if (!request.session().empty()) {
    if (const std::string flaw = SessionIdProblem(id); !flaw.empty()) {
      return done(Error(ErrorCode::kInvalidArgument, flaw));
    }
  }
  backend_.Locate(call, Trim(request.tenant()), Trim(request.environment_id()),
                  [this, response, id = std::move(id), done = std::move(done)](
                      absl::StatusOr<Target> target) mutable {
                    if (!target.ok()) return done(target.status());
                    auto fill = [response, id, done = std::move(done)](
                                    SessionsOr sessions) mutable {
                      if (!sessions.ok()) return done(sessions.status());
                      Fill(*std::move(sessions), id, response);
                      done(absl::OkStatus());
                    };
                    if (id.empty()) {
                      return backend_.sessions().List(*target, std::move(fill));
                    }
                    backend_.sessions().Get(*target, id, std::move(fill));
                  });
}

void Handlers::ReportAISession(const v1::ReportAISessionRequest& request,
                               v1::AISessionStatus* response, const Call& call,
                               Done done) {
  backend_.Locate(
      call, Trim(request.tenant()), Trim(request.environment_id()),
      [this, &request, response, &call,
       done = std::move(done)](absl::StatusOr<Target> target) mutable {
        if (!target.ok()) return done(target.status());
        absl::StatusOr<v1::AISessionReport> report =
            call.body_error.ok() ? Clean(request.report()) : call.body_error;
        if (!report.ok()) {
          // Only the store may know that the environment is not the caller's,
          // which outranks a bad body.
          return backend_.sessions().CheckRegistered(
              *target, [flaw = report.status(), done = std::move(done)](
                           const absl::Status& found) mutable {
                done(absl::IsNotFound(found) ? found : flaw);
              });
        }
        backend_.sessions().Report(
            *target, *std::move(report),
            [response, done = std::move(done)](
                absl::StatusOr<v1::AISessionStatus> status) mutable {
              if (status.ok()) *response = std::move(*status);
              done(status.status());
            });
      });
}

void Handlers::DeleteAISession(const v1::DeleteAISessionRequest& request,
                               v1::DeleteAISessionResponse*, const Call& call,
                               Done done) {
  std::string id(Trim(request.session_id()));
  if (const std::string flaw = SessionIdProblem(id); !flaw.empty()) {
    return done(Error(ErrorCode::kInvalidArgument, flaw));
  }
  auto answer = [id, done = std::move(done)](
                    const absl::StatusOr<bool>& existed) mutable {
    if (!existed.ok() || *existed) return done(existed.status());
    done(Error(ErrorCode::kNotFound, "no such AI session: " + Quote(id)));
  };
  backend_.Locate(call, Trim(request.tenant()), Trim(request.environment_id()),
                  [this, id = std::move(id), answer = std::move(answer)](
                      const absl::StatusOr<Target>& target) mutable {
                    if (!target.ok()) return answer(target.status());
                    backend_.sessions().Remove(*target, id, std::move(answer));
                  });
}

void Handlers::GetOverview(const v1::GetOverviewRequest& request,
                           v1::Overview* response, const Call& call,
                           Done done) {
  absl::StatusOr<Visibility> visibility =
      Narrow(call.caller, request.tenant(), request.owner());
  if (!visibility.ok()) return done(visibility.status());
  backend_.ReadView(
      call, *visibility,
      [response, done = std::move(done)](absl::StatusOr<View> view) mutable {
        if (!view.ok()) return done(view.status());
        Fill(*std::move(view), response);
        done(absl::OkStatus());
      });
}

template <typename Request, typename Response>
void Handlers::Hold(const Request& request, Response* response,
                    const Call& call, Done done) {
  const absl::StatusOr<Visibility> visibility =
      Narrow(call.caller, request.tenant(), request.owner());
  if (!visibility.ok()) return done(visibility.status());
  absl::StatusOr<PreparedSearch> prepared =
      PrepareSearch(backend_, *visibility, request, response);
  if (!prepared.ok()) return done(prepared.status());
  // Not before, so that a one-off read follows nothing.
  if (prepared->length > absl::ZeroDuration()) {
    std::call_once(following_events_, [this] {
      backend_.events().OnAppend(
          [&held = held_](std::string_view tenant) { held.Wake(tenant); });
    });
  }
  held_.Start(call, visibility->tenant, prepared->length,
              std::move(prepared->search), std::move(done));
}

void Handlers::ListEvents(const v1::ListEventsRequest& request,
                          v1::ListEventsResponse* response, const Call& call,
                          Done done) {
  Hold(request, response, call, std::move(done));
}

void Handlers::Wait(const v1::WaitRequest& request, v1::WaitResponse* response,
                    const Call& call, Done done) {
  Hold(request, response, call, std::move(done));
}

void Handlers::GetReadModel(const v1::GetReadModelRequest& request,
                            v1::EnvironmentReadModel* response,
                            const Call& call, Done done) {
  if (backend_.read_models() == nullptr) {
    return done(EdgeOnly("the read model"));
  }
  backend_.read_models()->GetReadModel(call, request, response,
                                       std::move(done));
}

void Handlers::GetExplanation(const v1::GetExplanationRequest& request,
                              v1::Explanation* response, const Call& call,
                              Done done) {
  if (backend_.read_models() == nullptr) {
    return done(EdgeOnly("the explanation"));
  }
  backend_.read_models()->GetExplanation(call, request, response,
                                         std::move(done));
}

void Handlers::GetListing(const v1::GetListingRequest&,
                          v1::ListResult* response, const Call& call,
                          Done done) {
  if (backend_.listings() == nullptr) return done(EdgeOnly("the listing"));
  backend_.listings()->GetListing(call, response, std::move(done));
}

void Handlers::CreateEnvironment(const v1::CreateEnvironmentRequest& request,
                                 v1::RegisteredEnvironment* response,
                                 const Call& call, Done done) {
  if (backend_.registry() == nullptr) return done(HostedOnly());
  backend_.registry()->CreateEnvironment(call, request, response,
                                         std::move(done));
}

void Handlers::ListEnvironments(const v1::ListEnvironmentsRequest&,
                                v1::ListEnvironmentsResponse* response,
                                const Call& call, Done done) {
  if (backend_.registry() == nullptr) return done(HostedOnly());
  backend_.registry()->ListEnvironments(call, response, std::move(done));
}

void Handlers::GetEnvironment(const v1::GetEnvironmentRequest& request,
                              v1::RegisteredEnvironment* response,
                              const Call& call, Done done) {
  if (backend_.registry() == nullptr) return done(HostedOnly());
  backend_.registry()->GetEnvironment(call, Trim(request.environment_id()),
                                      response, std::move(done));
}

void Handlers::DeleteEnvironment(const v1::DeleteEnvironmentRequest& request,
                                 v1::DeleteEnvironmentResponse*,
                                 const Call& call, Done done) {
  if (backend_.registry() == nullptr) return done(HostedOnly());
  backend_.registry()->DeleteEnvironment(call, Trim(request.environment_id()),
                                         std::move(done));
}

void Handlers::Publish(const v1::Publication& request, v1::Receipt* response,
                       const Call& call, Done done) {
  if (backend_.uplinks() == nullptr) return done(HostedOnly("publishing"));
  backend_.uplinks()->Publish(call, request, response, std::move(done));
}

void Handlers::CreateSubscription(const v1::CreateSubscriptionRequest& request,
                                  v1::Subscription* response, const Call& call,
                                  Done done) {
  if (backend_.subscriptions() == nullptr) return done(NoSubscriptions());
  notifications_->Subscribe(call.caller, request, response, std::move(done));
}

void Handlers::ListSubscriptions(const v1::ListSubscriptionsRequest&,
                                 v1::ListSubscriptionsResponse* response,
                                 const Call& call, Done done) {
  if (backend_.subscriptions() == nullptr) return done(NoSubscriptions());
  notifications_->List(call.caller, response, std::move(done));
}

void Handlers::DeleteSubscription(const v1::DeleteSubscriptionRequest& request,
                                  v1::DeleteSubscriptionResponse*,
                                  const Call& call, Done done) {
  if (backend_.subscriptions() == nullptr) return done(NoSubscriptions());
  notifications_->Unsubscribe(call.caller, Trim(request.subscription_id()),
                              std::move(done));
}

void Handlers::TestNotifications(const v1::TestNotificationsRequest& request,
                                 v1::TestNotificationsResponse* response,
                                 const Call& call, Done done) {
  if (notifications_ == nullptr) {
    return done(
        Error(ErrorCode::kUnsupported, "only a server sends notifications"));
  }
  notifications_->Test(call.caller, Trim(request.subscription_id()), response,
                       std::move(done));
}

}  // namespace erun::status
