// Connects the RPC handlers to a backend, and applies the checks that every
// call must pass.
//
// A backend is the source of the data: local files on an edge server, or
// PostgreSQL on a hosted one. A scope is a permission that a token grants.
#include "server/service/service.h"

#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "erun/status/v1/service.json.h"
#include "server/base/errors.h"
#include "server/service/backend.h"
#include "server/service/ended_filter.h"
#include "server/service/feeds.h"
#include "server/service/list_events_call.h"
#include "server/service/long_polls.h"
#include "server/service/recent_events.h"
#include "server/service/session_calls.h"
#include "server/service/timeline_call.h"
#include "server/service/wait_call.h"

namespace erun::status {
namespace {

using Api = v1::StatusServiceApi;

// Returns an error unless the call may proceed. This checks the token, the
// scope, the quota and the request's body, in that order.
absl::Status Admit(Backend& backend, const json::Method& method,
                   const Call& call) {
  if (!method.needs_token()) return call.body_error;
  if (absl::Status revoked = backend.CheckToken(call.caller); !revoked.ok()) {
    return revoked;
  }
  if (!call.caller.Has(method.scope)) {
    return Error(ErrorCode::kForbidden, absl::StrCat(method.name, " needs the ",
                                                     method.scope, " scope"));
  }
  if (absl::Status over = backend.Admit(call.caller); !over.ok()) return over;
  // ReportAISession checks its body later, because NOT_FOUND for its
  // environment takes precedence over a bad body.
  return &method == &Api::kReportAISession ? absl::OkStatus() : call.body_error;
}

// Returns the error for an RPC that only the other kind of server answers.
absl::Status Unsupported(const Backend& backend, const json::Method& method) {
  return Error(
      ErrorCode::kUnsupported,
      absl::StrCat(method.name,
                   backend.is_hosted()
                       ? " is edge-only: it needs the environment's own files "
                         "and cluster, so ask that environment's server"
                       : " is hosted-only: this server reads erun's config, "
                         "and was started without --database-url"));
}

}  // namespace

Service::Service(std::unique_ptr<Backend> backend,
                 std::unique_ptr<Notifications> notifications)
    : backend_(std::move(backend)),
      notifications_(std::move(notifications)),
      feeds_(std::make_unique<Feeds>(
          Scheduler::Shared(),
          std::bind_front(&Backend::Follow, backend_.get()))),
      recent_events_(std::make_unique<RecentEvents>(Scheduler::Shared(),
                                                    backend_->events())),
      long_polls_(std::make_unique<LongPolls>(
          Scheduler::Shared(),
          std::bind_front(&Backend::CheckToken, backend_.get()))) {
  AddSessionCalls(*backend_, handlers_);
  AddListEventsCall(*backend_, *recent_events_, *long_polls_, handlers_);
  AddWaitCall(*backend_, *recent_events_, *long_polls_, handlers_);
  AddTimelineCall(*backend_, *long_polls_, handlers_);
  backend_->AddHandlers(handlers_);
  if (notifications_ != nullptr) notifications_->AddHandlers(handlers_);
}

Service::~Service() { Stop(); }

void Service::Invoke(const json::Method& method, const Call& call,
                     const google::protobuf::Message& request,
                     google::protobuf::Message* response, Done done) {
  if (absl::Status refusal = Admit(*backend_, method, call); !refusal.ok()) {
    return done(std::move(refusal));
  }
  const Handlers::Handler* handler = handlers_.Find(method);
  if (handler == nullptr) return done(Unsupported(*backend_, method));
  (*handler)(call, request, response, std::move(done));
}

absl::StatusOr<std::unique_ptr<Stream>> Service::Watch(
    const Call& call, const v1::WatchRequest& request,
    std::function<void()> wake) {
  if (absl::Status refusal = Admit(*backend_, Api::kWatch, call);
      !refusal.ok()) {
    return refusal;
  }
  const absl::StatusOr<Visibility> visibility =
      backend_->Narrow(call.caller, request.tenant(), request.owner());
  if (!visibility.ok()) return visibility.status();
  const absl::StatusOr<absl::Duration> ended = ParseEnded(request.ended());
  if (!ended.ok()) return ended.status();
  return feeds_->Open(
      {*visibility, *ended}, call.caller.expires, std::move(wake),
      std::bind_front(&Backend::CheckToken, backend_.get(), call.caller));
}

void Service::CheckReady(Done done) { backend_->CheckReady(std::move(done)); }

void Service::ReleaseUnused() { backend_->ReleaseUnused(); }

void Service::Stop() {
  std::call_once(stopped_, [this] {
    feeds_->Stop();
    long_polls_->Stop();
    if (notifications_ != nullptr) notifications_->Stop();
    backend_->Stop();
    long_polls_->Join();
  });
}

}  // namespace erun::status
