#include "server/service/edge/activity.h"

#include <algorithm>
#include <cstdint>
#include <future>
#include <limits>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "erun/status/v1/environment.json.h"
#include "proto/runtime/decoder.h"
#include "server/base/attempt.h"
#include "server/base/errors.h"
#include "server/base/proto_time.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/home/folder.h"
#include "server/home/paths.h"
#include "server/resolve/idle.h"
#include "server/service/edge/edge_backend.h"

namespace erun::status {
namespace {

constexpr size_t kMaxClients = 8;

int64_t AddBytes(int64_t total, int64_t more) {
  if (more <= 0) return total;
  return std::min(total, std::numeric_limits<int64_t>::max() - more) + more;
}

void Record(const ActivityEvent& event, absl::Time now,
            v1::ActivitySnapshot& snapshot) {
  SetTime(now, snapshot.mutable_last_seen());
  if (!event.seen_only) SetTime(now, snapshot.mutable_last_activity());
  snapshot.set_bytes(AddBytes(snapshot.bytes(), event.bytes));

  const std::string address = ValidUtf8(Trim(event.client_address));
  if (address.empty()) return;
  auto& clients = *snapshot.mutable_clients();
  v1::ActivityClient& client = clients[address];
  client.set_bytes(AddBytes(client.bytes(), event.client_bytes));
  if (event.client_bytes > 0) SetTime(now, client.mutable_last_activity());
  while (clients.size() > kMaxClients) {
    clients.erase(std::min_element(clients.begin(), clients.end(),
                                   [](const auto& a, const auto& b) {
                                     return ToTime(a.second.last_activity()) <
                                            ToTime(b.second.last_activity());
                                   }));
  }
}

}  // namespace

absl::StatusOr<v1::IdleStatus> ReadIdleStatus(const Target& target) {
  google::protobuf::Arena arena;
  auto* model =
      google::protobuf::Arena::Create<v1::EnvironmentReadModel>(&arena);
  const Call call = {.caller = Caller::Unrestricted()};
  v1::GetReadModelRequest request;
  request.set_preview(true);
  std::promise<absl::Status> finished;
  const auto backend = NewEdgeBackend({.bound = target, .use_inotify = false});
  backend->read_models()->GetReadModel(call, request, model,
                                       [&finished](absl::Status status) {
                                         finished.set_value(std::move(status));
                                       });
  absl::Status status = finished.get_future().get();
  if (!status.ok()) return status;
  return model->idle();
}

absl::Status TouchActivity(const Target& target, const ActivityEvent& event) {
  const std::string_view kind = Trim(event.kind);
  if (std::ranges::count(kActivityKinds, kind) == 0) {
    return Error(ErrorCode::kInvalidArgument,
                 "unsupported activity kind " + Quote(kind));
  }
  return Attempt([&] {
    UpdateFile(
        absl::StrCat(ActivityFolder(target), "/", kind, ".json"),
        [&event](const std::optional<std::string>& old) {
          // As in erun, a malformed file starts over.
          v1::ActivitySnapshot snapshot;
          if (old && !json::Decode(*old, &snapshot).ok()) {
            snapshot.Clear();
          }
          Record(event, absl::Now(), snapshot);
          return json::Indent(json::Encode(snapshot, json::Times::kExact));
        });
  });
}

}  // namespace erun::status
