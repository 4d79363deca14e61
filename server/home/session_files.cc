#include "server/home/session_files.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "server/base/store_error.h"

namespace erun::status {
namespace {

using Ending = SessionIndex::Ending;

// Long enough for a build that says nothing.
constexpr std::chrono::hours kLeaseTtl(2);

std::string LeaseId(const std::string& session_id) {
  const std::string id = "ai-session-" + session_id;
  const std::string safe = SanitizeLeaseName(id);
  // "a b" and "a_b" must not share a lease.
  return safe == id ? id : safe + '-' + std::to_string(Digest(id));
}

Ending EndingOf(const SessionRecord& record) {
  return {record.at.value_or(kZeroInstant), record.id};
}

}  // namespace

std::optional<SessionRecord> SessionFiles::Read(const std::string& id) const {
  std::optional<SessionRecord> record;
  ParseFile(PathOf(id), [&](std::string_view json) {
    record = SessionRecord::Parse(id, json);
  });
  return record;
}

std::optional<SessionRecord> SessionFiles::ReadOrSkip(
    const std::string& id) const {
  try {
    return Read(id);
  } catch (const StoreError& error) {
    if (error.kind() == StoreError::kBusy) throw;
    return std::nullopt;
  }
}

std::optional<SessionRecord> SessionFiles::Update(const std::string& id,
                                                  const Change& change) const {
  if (const std::string problem = SessionIdProblem(id); !problem.empty()) {
    throw StoreError(StoreError::kInvalid, problem);
  }
  const LockedFolder folder(folder_);
  std::optional<SessionRecord> record = ReadOrSkip(id);
  const bool is_new = !record && access(PathOf(id).c_str(), F_OK) != 0;
  record = change(std::move(record));
  if (!record) return record;
  record->id = id;

  const bool working = record->IsWorking();
  if (!working) leases_.Drop(LeaseId(id));
  SessionIndex index(folder);
  if (is_new) MakeRoom(folder, index);
  folder.Replace(id + ".json", record->Json());
  if (record->IsOver()) index.PushEnding(EndingOf(*record));
  index.Save();
  if (working && record->memory) {
    leases_.Extend(LeaseId(id), record->tool + " session " + id,
                   record->memory->agent.pid, kLeaseTtl, Instant::Now());
  }
  return record;
}

std::vector<std::string> SessionFiles::Prune(Instant ended_before,
                                             bool dry_run) const {
  std::vector<std::string> ids;
  for (const Ending& ending : Endings()) {
    // A lock for each, so that no hook waits for all of them.
    if (ending.at < ended_before &&
        (dry_run || Evict(LockedFolder(folder_), ending))) {
      ids.push_back(ending.id);
    }
  }
  if (!dry_run && !ids.empty()) {
    // With its last session goes an environment that only they made known.
    const LockedFolder folder(folder_);
    if (rmdir(folder_.c_str()) == 0) {
      unlink(SessionIndex::PathFor(folder_).c_str());
    }
  }
  std::ranges::sort(ids);
  return ids;
}

void SessionFiles::MakeRoom(const LockedFolder& folder,
                            SessionIndex& index) const {
  size_t count = index.count() ? *index.count() : Ids().size();
  if (count < limit_) return index.set_count(count + 1);
  index.set_count(count);
  while (const std::optional<Ending> ending = index.PopEnding()) {
    if (Evict(folder, *ending)) return;
  }
  // Only the files can justify a refusal: erun ends a session in place, which
  // the index cannot notice.
  count = Ids().size();
  if (count < limit_) return index.set_count(count + 1);
  std::vector<Ending> endings = Endings();
  if (endings.empty() || !Evict(folder, endings.front())) {
    throw StoreError(StoreError::kLimit,
                     "this environment has reached its limit of " +
                         std::to_string(limit_) +
                         " AI sessions, and none of them has ended");
  }
  endings.erase(endings.begin());
  index.set_count(count);
  index.SetEndings(endings);
}

bool SessionFiles::Evict(const LockedFolder& folder,
                         const Ending& ending) const {
  const std::optional<SessionRecord> record = ReadOrSkip(ending.id);
  if (!record || !record->IsOver() || EndingOf(*record) != ending) return false;
  folder.Remove(ending.id + ".json");
  leases_.Drop(LeaseId(ending.id));
  return true;
}

std::vector<Ending> SessionFiles::Endings() const {
  std::vector<Ending> endings;
  for (const std::string& id : Ids()) {
    const std::optional<SessionRecord> record = ReadOrSkip(id);
    if (record && record->IsOver()) endings.push_back(EndingOf(*record));
  }
  std::ranges::sort(endings);
  return endings;
}

}  // namespace erun::status
