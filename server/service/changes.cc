#include "server/service/changes.h"

#include <cstddef>
#include <string>
#include <tuple>
#include <utility>

#include "server/base/proto_time.h"

namespace erun::status {
namespace {

using Session = std::shared_ptr<const v1::SessionOverview>;

// Far below gRPC's default limit of 4 MiB a message.
constexpr size_t kFrameBytes = 64 << 10;

// Collects changes into frames of bounded size.
class FrameBuilder {
 public:
  FrameBuilder(absl::Time now, bool reset) : now_(now) {
    message_.set_reset(reset);
  }

  void Upsert(const v1::EnvironmentOverview& environment) {
    *MessageFor(environment).add_environments() = environment;
  }

  void Upsert(const v1::SessionOverview& session) {
    *MessageFor(session).add_sessions() = session;
  }

  void Remove(const v1::EnvironmentOverview& environment,
              const std::string& session_id) {
    v1::Removal removal;
    removal.set_tenant(environment.tenant());
    removal.set_environment(environment.name());
    removal.set_session_id(session_id);
    *MessageFor(removal).add_removals() = removal;
  }

  Frames Finish() && {
    if (bytes_ > 0 || message_.reset()) Flush();
    return std::move(frames_);
  }

 private:
  v1::WatchResponse& MessageFor(const google::protobuf::Message& item) {
    if (bytes_ >= kFrameBytes) {
      message_.set_more(true);
      Flush();
    }
    bytes_ += item.ByteSizeLong();
    return message_;
  }

  void Flush() {
    SetTime(now_, message_.mutable_time());
    frames_.push_back(std::make_shared<Frame>(std::exchange(message_, {})));
    bytes_ = 0;
  }

  const absl::Time now_;
  v1::WatchResponse message_;
  size_t bytes_ = 0;
  Frames frames_;
};

// Walks two lists that are sorted by `key`, and visits each key's old and new
// element. One of the two may be null.
template <typename T, typename Key, typename Visit>
void Pair(std::span<const T> before, std::span<const T> after, Key key,
          Visit visit) {
  auto old = before.begin();
  for (const T& current : after) {
    for (; old != before.end() && key(*old) < key(current); ++old) {
      visit(&*old, nullptr);
    }
    const bool paired = old != before.end() && key(*old) == key(current);
    visit(paired ? &*old++ : nullptr, &current);
  }
  for (; old != before.end(); ++old) visit(&*old, nullptr);
}

// A diagnosis's age ticks, which is no change.
std::string Ageless(v1::EnvironmentOverview environment) {
  if (environment.has_deploy()) {
    environment.mutable_deploy()->clear_age_seconds();
  }
  return environment.SerializeAsString();
}

std::span<const Session> SessionsOf(const Glance* glance) {
  if (glance == nullptr || glance->sessions == nullptr) return {};
  return glance->sessions->all;
}

void AddChanges(const Glance* before, const Glance& after, FrameBuilder& out) {
  if (before == nullptr ||
      Ageless(before->environment) != Ageless(after.environment)) {
    out.Upsert(after.environment);
  }
  if (before != nullptr && before->sessions == after.sessions) return;
  const auto id = [](const Session& session) -> const std::string& {
    return session->status().session_id();
  };
  Pair(SessionsOf(before), SessionsOf(&after), id,
       [&](const Session* old, const Session* current) {
         if (current == nullptr) {
           out.Remove(after.environment, id(*old));
         } else if (old == nullptr ||
                    (*old != *current && (*old)->SerializeAsString() !=
                                             (*current)->SerializeAsString())) {
           out.Upsert(**current);
         }
       });
}

}  // namespace

Frames Changes(std::span<const Glance> before, std::span<const Glance> after,
               absl::Time now) {
  FrameBuilder out(now, /*reset=*/false);
  const auto target = [](const Glance& glance) {
    return std::tie(glance.environment.tenant(), glance.environment.name());
  };
  Pair(before, after, target, [&](const Glance* old, const Glance* current) {
    current != nullptr ? AddChanges(old, *current, out)
                       : out.Remove(old->environment, "");
  });
  return std::move(out).Finish();
}

Frames Snapshot(std::span<const Glance> survey, absl::Time now) {
  FrameBuilder out(now, /*reset=*/true);
  for (const Glance& glance : survey) AddChanges(nullptr, glance, out);
  return std::move(out).Finish();
}

std::shared_ptr<const Frame> Heartbeat(absl::Time now) {
  v1::WatchResponse message;
  SetTime(now, message.mutable_time());
  return std::make_shared<Frame>(std::move(message));
}

}  // namespace erun::status
