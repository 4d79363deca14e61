#include "server/uplink/uplink.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/random/random.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "erun/status/v1/service.json.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/log.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/resolve/deploy.h"
#include "server/resolve/target.h"
#include "server/service/backend.h"
#include "server/service/hosted/registration.h"
#include "server/service/view_follower.h"
#include "server/uplink/agenda.h"
#include "server/uplink/health.h"
#include "server/uplink/identity.h"
#include "server/uplink/link.h"
#include "server/uplink/publisher.h"

namespace erun::status {
namespace {

using Rest = Agenda::Rest;

constexpr absl::Duration kTimeToLeave = absl::Seconds(2);

// Each environment is a job, and so are these two, which have no tenant.
const Agenda::Job kGreeting = {"", "greeting"};
const Agenda::Job kEvents = {"", "events"};

// The pauses after failures in a row. They are random, so that the edges of a
// server that comes back do not all call at once.
class Backoff {
 public:
  Rest Next() {
    limit_ = std::min(limit_ * 2, absl::Seconds(5));
    return {limit_ * absl::Uniform(absl::BitGen(), 0.5, 1.0),
            /*wakeable=*/false};
  }

 private:
  absl::Duration limit_ = absl::Milliseconds(100);
};

// What the token reaches, as the last receipt said.
struct Grant {
  std::string tenant;
  std::string environment;  // Empty for all.

  bool operator==(const Grant&) const = default;
};

// Lets the event store, which outlives the uplink, call into it.
struct Doorbell {
  absl::Mutex mutex;
  std::function<void()> ring ABSL_GUARDED_BY(mutex);
};

class RunningUplink final : public Uplink {
 public:
  RunningUplink(Backend& edge, const UplinkOptions& options, Endpoint endpoint)
      : edge_(edge),
        served_{options.bound.tenant, options.bound.environment},
        implicit_name_(options.name.empty()
                           ? Slug(Slug(MachineName()).substr(0, 63))
                           : options.name),
        owner_(options.owner),
        health_(endpoint.address, options.meters),
        link_(std::move(endpoint), options),
        edge_id_(ClaimId(options.bound)) {
    SetDoorbell([this] { agenda_.Wake(kEvents); });
    edge.events().OnAppend([doorbell = doorbell_](std::string_view) {
      const absl::MutexLock lock(doorbell->mutex);
      if (doorbell->ring) doorbell->ring();
    });
    // A publisher has its own environment's commands run, and no others.
    follower_.emplace(std::bind_front(&Backend::Follow, &edge), served_,
                      /*runs_commands=*/false,
                      std::bind_front(&RunningUplink::OnView, this));
  }

  ~RunningUplink() override {
    SetDoorbell(nullptr);
    follower_.reset();
    {
      const absl::MutexLock lock(mutex_);
      stopping_ = true;
    }
    agenda_.Finish(kTimeToLeave);
    link_.Cancel();
  }

 private:
  // What only an environment's own job touches.
  struct Outlet {
    std::optional<Publisher> publisher;
    Backoff backoff;
  };

  EdgeId ClaimId(const Target& bound) {
    absl::StatusOr<EdgeId> id = Attempt([&] { return ClaimEdgeId(bound); });
    if (id.ok()) return *std::move(id);
    health_.Warn(absl::StrCat("each run will count as another edge: ",
                              id.status().message()));
    return {RandomId(), Descriptor()};
  }

  void SetDoorbell(std::function<void()> ring) {
    const absl::MutexLock lock(doorbell_->mutex);
    doorbell_->ring = std::move(ring);
  }

  const std::string& NameOf(const Target& target) const {
    return target == ImplicitTarget() ? implicit_name_ : target.environment;
  }

  void OnView(const View& view) {
    const absl::MutexLock lock(mutex_);
    bool regroup = !view_;
    View::Diff diff(view_.value_or(View()), view);
    view_ = view;
    while (const auto change = diff.Next()) {
      regroup |= !change->before || !change->after;
      if (change->after) WakeIfChosen(change->after->target);
    }
    if (regroup) Choose();
    // A view leaves it out until it has a session.
    if (!view.Find(ImplicitTarget())) WakeIfChosen(ImplicitTarget());
    agenda_.Wake(kEvents);  // Without inotify, nothing else tells of them.
  }

  void WakeIfChosen(const Target& target)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (chosen_.contains(target)) agenda_.Wake(target);
  }

  // Decides what is published. It is of one erun tenant only, so that one
  // customer's environments never reach another's.
  void Choose() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    std::set<Target> chosen;
    const auto offer = [&](const Target& target) ABSL_EXCLUSIVE_LOCKS_REQUIRED(
                           mutex_) {
      if (served_.Shows(target) && (grant_->environment.empty() ||
                                    grant_->environment == NameOf(target))) {
        chosen.insert(target);
      }
    };
    if (grant_) {
      const std::string& tenant =
          served_.tenant.empty() ? grant_->tenant : served_.tenant;
      for (const View::Item& each : *view_) {
        if (each->target.tenant == tenant) offer(each->target);
      }
      offer(ImplicitTarget());
      const Target namesake = {tenant, implicit_name_};
      if (namesake != ImplicitTarget() && chosen.contains(namesake) &&
          chosen.erase(ImplicitTarget()) > 0) {
        health_.Warn(absl::StrCat("this machine is left out, since ",
                                  namesake.Text(),
                                  " has its name: pass --uplink-name"));
      }
    }
    for (const Target& target : chosen_) agenda_.Wake(target);
    for (const Target& target : chosen) agenda_.Wake(target);
    chosen_ = std::move(chosen);
    if (chosen_.empty()) agenda_.Wake(kGreeting);
  }

  absl::StatusOr<v1::Receipt> Send(const v1::Publication& publication) {
    v1::Receipt receipt;
    absl::Status status =
        link_.Call(v1::StatusServiceApi::kPublish, publication,
                   publication.ByteSizeLong(), &receipt);
    if (!status.ok()) {
      health_.Count("failed");
      return status;
    }
    const Grant grant = {receipt.tenant(), receipt.environment()};
    const absl::MutexLock lock(mutex_);
    if (grant_ != grant) {
      LogInfo(absl::StrCat(
          "uplink: the token is of the tenant ", Quote(grant.tenant),
          grant.environment.empty()
              ? ""
              : ", and reaches only " + Quote(grant.environment)));
      grant_ = grant;
      Choose();
    }
    return receipt;
  }

  std::optional<Rest> Turn(const Agenda::Job& job) {
    if (!job.tenant.empty()) return Publish(job);
    {
      const absl::MutexLock lock(mutex_);
      if (stopping_) return std::nullopt;
    }
    return job == kGreeting ? Greet() : NoticeEvents();
  }

  // Asks what the token reaches, until that is something of this edge's.
  std::optional<Rest> Greet() {
    absl::Status status = Send({}).status();
    if (status.ok()) {
      const absl::MutexLock lock(mutex_);
      if (chosen_.empty()) {
        status = absl::NotFoundError(
            "this edge has no environment that its token reaches");
      }
    }
    if (status.ok()) {
      health_.Forget("");
      greeting_backoff_ = {};
      return std::nullopt;
    }
    if (!link_.cancelled()) health_.Fail("", status);
    return greeting_backoff_.Next();
  }

  // Reads the end of the log once for all environments, and wakes those that
  // have events. Each then reads its own, from its own cursor.
  std::optional<Rest> NoticeEvents() {
    EventQuery query = {
        .visibility = served_, .after = noticed_, .runs_commands = false};
    // Each publisher finds the older ones as it starts.
    if (noticed_.empty()) query.since = absl::Now() - absl::Minutes(1);
    const absl::StatusOr<EventPage> page =
        AwaitEvents(edge_.events(), std::move(query));
    if (!page.ok()) return std::nullopt;
    noticed_ = page->cursor;
    const absl::MutexLock lock(mutex_);
    for (const EventPage::Entry& entry : page->entries) {
      const Target target = {entry.event.tenant(), entry.event.environment()};
      if (chosen_.contains(target)) with_events_.insert(target);
      WakeIfChosen(target);
    }
    return page->more ? std::optional(Rest{}) : std::nullopt;
  }

  std::optional<Rest> Publish(const Target& target) {
    absl::ReleasableMutexLock lock(mutex_);
    Outlet& outlet = outlets_[target];
    const bool stopping = stopping_;
    const Publisher::Occasion occasion = {
        .has_events = with_events_.erase(target) > 0,
        .leaving = stopping || !chosen_.contains(target)};
    const std::string tenant = grant_->tenant;
    lock.Release();

    const std::string& name = NameOf(target);
    std::optional<Publisher>& publisher = outlet.publisher;
    if (!publisher || publisher->envelope().tenant() != tenant) {
      if (occasion.leaving) return Close(target);
      v1::Publication envelope;
      envelope.set_tenant(tenant);
      envelope.set_environment(name);
      envelope.set_edge_id(edge_id_.text);
      envelope.set_owner(owner_);
      publisher.emplace(edge_, health_, target, std::move(envelope),
                        std::bind_front(&RunningUplink::Send, this));
    }

    const absl::StatusOr<absl::Duration> rest = publisher->Step(occasion);
    if (rest.ok()) {
      if (*rest == absl::ZeroDuration()) return Rest{};
      if (occasion.leaving) return Close(target);
      health_.Succeed(name);
      outlet.backoff = {};
      return Rest{*rest};
    }
    if (stopping || link_.cancelled()) return std::nullopt;
    // The token is now limited to another environment.
    const bool is_out_of_reach = absl::IsNotFound(rest.status());
    if (is_out_of_reach) agenda_.Wake(kGreeting);
    if (occasion.leaving &&
        (is_out_of_reach || absl::IsInvalidArgument(rest.status()))) {
      return Close(target);
    }
    health_.Fail(name, rest.status());
    return outlet.backoff.Next();
  }

  std::nullopt_t Close(const Target& target) {
    const absl::MutexLock lock(mutex_);
    if (!stopping_) health_.Forget(NameOf(target));
    outlets_.erase(target);
    return std::nullopt;
  }

  Backend& edge_;
  const Visibility served_;
  const std::string implicit_name_;
  const std::string owner_;
  UplinkHealth health_;
  Link link_;
  const EdgeId edge_id_;
  const std::shared_ptr<Doorbell> doorbell_ = std::make_shared<Doorbell>();

  // Each of these two is its job's alone.
  Backoff greeting_backoff_;
  std::string noticed_;

  absl::Mutex mutex_;
  std::optional<View> view_ ABSL_GUARDED_BY(mutex_);  // Set before any job.
  std::optional<Grant> grant_ ABSL_GUARDED_BY(mutex_);
  std::set<Target> chosen_ ABSL_GUARDED_BY(mutex_);
  std::set<Target> with_events_ ABSL_GUARDED_BY(mutex_);
  std::map<Target, Outlet> outlets_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;

  // Last, since their threads use all the above.
  Agenda agenda_{std::bind_front(&RunningUplink::Turn, this)};
  std::optional<ViewFollower> follower_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Uplink>> Uplink::Start(
    Backend& edge, const UplinkOptions& options) {
  constexpr size_t kMaxOwnerBytes = 256;
  absl::StatusOr<Endpoint> endpoint = ResolveUplink(options);
  if (!endpoint.ok()) return endpoint.status();
  if (!options.name.empty()) {
    absl::Status flaw = CheckName("--uplink-name", options.name);
    if (!flaw.ok()) return flaw;
  }
  if (options.owner.size() > kMaxOwnerBytes ||
      Printable(ValidUtf8(options.owner)) != options.owner) {
    return absl::InvalidArgumentError(
        "--uplink-owner must be at most 256 bytes of UTF-8, with no control "
        "characters");
  }
  return std::make_unique<RunningUplink>(edge, options, *std::move(endpoint));
}

}  // namespace erun::status
