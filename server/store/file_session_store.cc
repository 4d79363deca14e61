#include "server/store/file_session_store.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "erun/status/v1/session.json.h"
#include "server/base/attempt.h"
#include "server/base/utf8.h"
#include "server/home/session_files.h"
#include "server/resolve/session.h"
#include "server/store/session_scan.h"

namespace erun::status {
namespace {

using Overview = std::shared_ptr<const v1::SessionOverview>;
using Snapshot = absl::StatusOr<std::shared_ptr<const Sessions>>;

// Returns the value with this spelling, or else the unspecified one.
template <typename Enum>
Enum Spelled(std::string_view spelling, Enum last) {
  for (int number = 1; number <= last; ++number) {
    const auto value = static_cast<Enum>(number);
    if (v1::Spelling(value) == spelling) return value;
  }
  return Enum();
}

// The core has already made every string of a record valid UTF-8.
v1::SessionOverview Resolve(const Target& target, const SessionRecord& record) {
  v1::AISessionReport last;
  last.set_session_id(record.id);
  last.set_tool(record.tool);
  last.set_event(Spelled(record.event, v1::AISessionEvent_MAX));
  if (record.exit_code) last.set_exit_code(*record.exit_code);
  last.set_exit_reason(record.exit_reason);

  v1::SessionOverview overview;
  overview.set_tenant(ValidUtf8(target.tenant));
  overview.set_environment(ValidUtf8(target.environment));
  *overview.mutable_status() = ResolveSession(last, ToTime(record.at));
  overview.set_wait_reason(
      record.memory ? Spelled(record.memory->wait_reason, v1::WaitReason_MAX)
                    : WaitReasonOf(last.event()));
  if (record.memory) overview.set_project(record.memory->project);
  return overview;
}

std::vector<std::string> FolderNames(FileReader& reader,
                                     const std::string& path) {
  std::vector<std::string> names;
  auto entries = reader.List(path);
  if (!entries.ok()) return names;
  for (FileReader::Entry& entry : *entries) {
    if (IsUsableName(entry.name) && ValidUtf8(entry.name) == entry.name) {
      names.push_back(std::move(entry.name));
    }
  }
  return names;
}

// Looks for each folder of sessions, not into it, so that a report leaves the
// result fresh.
std::vector<Target> FindTargets(FileReader& reader, const std::string& root) {
  std::vector<Target> targets;
  for (const std::string& tenant : FolderNames(reader, root)) {
    for (const std::string& environment :
         FolderNames(reader, absl::StrCat(root, "/", tenant))) {
      Target target = {tenant, environment};
      const SessionFiles files(ActivityFolder(target, root));
      if (reader.Kind(files.folder()) == FileKind::kDirectory) {
        targets.push_back(std::move(target));
      }
    }
  }
  return targets;
}

}  // namespace

// One environment's sessions.
class FileSessionStore::Listing {
 public:
  Listing(FileWatcher& watcher, Target target, const std::string& root)
      : target_(std::move(target)),
        files_(ActivityFolder(target_, root)),
        cache_(watcher, [this](FileReader& reader) { return Load(reader); }) {}

  Cached<Snapshot>& cache() { return cache_; }

 private:
  Snapshot Load(FileReader& reader) {
    const auto entries = reader.ListWithContents(files_.folder());
    if (!entries.ok() && !absl::IsNotFound(entries.status())) {
      return Error(ErrorCode::kInternal, entries.status().message());
    }
    std::vector<std::string> ids;
    if (entries.ok()) ids = IdsOf(*entries);
    absl::Status scanned = Attempt([&] {
      scan_.Refresh(files_, std::move(ids),
                    [this](const SessionRecord& record, const Overview& old) {
                      return Convert(record, old);
                    });
    });
    if (!scanned.ok()) {
      reader.DoNotCache();
      return scanned;
    }
    SessionSet::Edits all;
    for (const auto& entry : scan_.entries()) all[entry.id] = entry.value;
    return std::make_shared<Sessions>(target_, SessionSet().With(all));
  }

  static std::vector<std::string> IdsOf(
      const std::vector<FileReader::Entry>& entries) {
    std::vector<std::string> ids;
    for (const FileReader::Entry& entry : entries) {
      std::string_view id = entry.name;
      if (absl::ConsumeSuffix(&id, ".json") && !id.empty() &&
          ValidUtf8(id) == id) {
        ids.emplace_back(id);
      }
    }
    std::ranges::sort(ids);  // "a-b.json" comes before "a.json".
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  Overview Convert(const SessionRecord& record, const Overview& old) const {
    v1::SessionOverview now = Resolve(target_, record);
    if (old != nullptr && old->SerializeAsString() == now.SerializeAsString()) {
      return old;
    }
    return std::make_shared<const v1::SessionOverview>(std::move(now));
  }

  const Target target_;
  const SessionFiles files_;
  SessionScan<Overview> scan_;  // The cache loads on one thread at a time.
  Cached<Snapshot> cache_;
};

FileSessionStore::FileSessionStore(FileWatcher& watcher, Pool& pool,
                                   std::string activity_root, size_t limit)
    : watcher_(watcher),
      pool_(pool),
      root_(std::move(activity_root)),
      limit_(limit),
      targets_(watcher, [this](FileReader& reader) {
        return FindTargets(reader, root_);
      }) {}

FileSessionStore::~FileSessionStore() = default;

void FileSessionStore::List(const Target& target,
                            Callback<std::shared_ptr<const Sessions>> done) {
  watcher_.Drain();
  const absl::StatusOr<Listing*> listing = ListingOf(target);
  if (!listing.ok()) return done(listing.status());
  Cached<Snapshot>& cache = (*listing)->cache();
  if (const auto snapshot = cache.IfFresh()) return done(*snapshot);
  pool_.Post(
      [&cache, done = std::move(done)](const absl::Status& admitted) mutable {
        if (!admitted.ok()) return done(admitted);
        done(*cache.Get());
      });
}

void FileSessionStore::Get(const Target& target, const std::string& session_id,
                           Callback<std::shared_ptr<const Sessions>> done) {
  pool_.Post([this, target, session_id,
              done = std::move(done)](const absl::Status& admitted) mutable {
    if (!admitted.ok()) return done(admitted);
    done(Attempt([&]() -> std::shared_ptr<const Sessions> {
      auto sessions = std::make_shared<Sessions>(target);
      const SessionFiles files(ActivityFolder(target, root_));
      if (const auto record = files.Read(session_id)) {
        sessions->all = SessionSet().With(
            std::make_shared<v1::SessionOverview>(Resolve(target, *record)));
      }
      return sessions;
    }));
  });
}

void FileSessionStore::Report(const Target& target, v1::AISessionReport report,
                              Callback<v1::AISessionStatus> done) {
  pool_.Post([this, target, report = std::move(report),
              done = std::move(done)](const absl::Status& admitted) mutable {
    if (!admitted.ok()) return done(admitted);
    const auto replace = [&](const std::optional<SessionRecord>& old) {
      SessionRecord record = {
          .tool = old && report.tool().empty() ? old->tool : report.tool(),
          .event = std::string(v1::Spelling(report.event())),
          .at = Instant::Now(),
          .exit_reason = report.exit_reason()};
      if (report.has_exit_code()) record.exit_code = report.exit_code();
      return record;
    };
    done(Attempt([&]() -> v1::AISessionStatus {
      const SessionFiles files(ActivityFolder(target, root_), limit_);
      return Resolve(target, *files.Update(report.session_id(), replace))
          .status();
    }));
  });
}

Snapshot FileSessionStore::Load(const Target& target) {
  const absl::StatusOr<Listing*> listing = ListingOf(target);
  if (!listing.ok()) return listing.status();
  return *(*listing)->cache().Get();
}

bool FileSessionStore::Known(const Target& target) {
  return std::ranges::binary_search(*Targets(), target);
}

std::optional<bool> FileSessionStore::KnownIfFresh(const Target& target) const {
  const auto targets = TargetsIfFresh();
  if (targets == nullptr) return std::nullopt;
  return std::ranges::binary_search(*targets, target);
}

absl::StatusOr<FileSessionStore::Listing*> FileSessionStore::ListingOf(
    const Target& target) {
  const std::lock_guard lock(mutex_);
  const auto found = listings_.find(target);
  if (found != listings_.end()) return found->second.get();
  return Attempt([&] {
    auto listing = std::make_unique<Listing>(watcher_, target, root_);
    return listings_.emplace(target, std::move(listing)).first->second.get();
  });
}

}  // namespace erun::status
