#include "server/service/handlers.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "proto/runtime/decoder.h"
#include "server/base/errors.h"
#include "server/home/session_id.h"
#include "server/resolve/session.h"
#include "server/service/borrow.h"

namespace erun::status {
namespace {

using SessionsOr = absl::StatusOr<std::shared_ptr<const Sessions>>;

// Returns the report as a store takes it: trimmed and valid.
absl::StatusOr<v1::AISessionReport> Clean(const v1::AISessionReport& sent) {
  v1::AISessionReport report;
  report.set_session_id(Trim(sent.session_id()));
  report.set_tool(Trim(sent.tool()));
  report.set_event(sent.event());
  if (sent.has_exit_code()) report.set_exit_code(sent.exit_code());
  report.set_exit_reason(Trim(sent.exit_reason()));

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
  if (absl::StrContains(report.tool(), '\0') ||
      absl::StrContains(report.exit_reason(), '\0')) {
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

}  // namespace

absl::StatusOr<Visibility> Handlers::Narrow(const Caller& caller,
                                            std::string_view tenant) const {
  Visibility visibility = backend_.VisibleTo(caller);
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
          // which outranks a bad body. Any id serves to ask it.
          return backend_.sessions().Get(
              *target, "any",
              [flaw = report.status(),
               done = std::move(done)](const SessionsOr& found) mutable {
                done(absl::IsNotFound(found.status()) ? found.status() : flaw);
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

void Handlers::GetOverview(const v1::GetOverviewRequest& request,
                           v1::Overview* response, const Call& call,
                           Done done) {
  absl::StatusOr<Visibility> visibility = Narrow(call.caller, request.tenant());
  if (!visibility.ok()) return done(visibility.status());
  surveys_.Post([this, response, &call, visibility = *std::move(visibility),
                 done = std::move(done)](const absl::Status& admitted) mutable {
    if (!admitted.ok()) return done(admitted);
    if (absl::Now() > call.deadline) {
      return done(Error(ErrorCode::kDeadlineExceeded, "the deadline passed"));
    }
    absl::StatusOr<std::vector<Glance>> survey = backend_.Survey(visibility);
    if (!survey.ok()) return done(survey.status());
    for (Glance& glance : *survey) {
      v1::EnvironmentOverview* environment = response->add_environments();
      *environment = std::move(glance.environment);
      if (glance.sessions == nullptr) continue;
      for (const auto& session : glance.sessions->all) {
        environment->mutable_sessions()->UnsafeArenaAddAllocated(
            Borrow(*session));
      }
      KeepAlive(std::move(glance.sessions), *response);
    }
    done(absl::OkStatus());
  });
}

}  // namespace erun::status
