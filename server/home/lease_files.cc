#include "server/home/lease_files.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/home/folder.h"

namespace erun::status {
namespace {

constexpr std::string_view kDefaultScope = "worktree";

// Gives nothing for a file that is missing, malformed or unreadable.
std::optional<Lease> ReadLease(const std::string& path) {
  std::optional<Lease> lease;
  try {
    ParseFile(path, [&](std::string_view json) { lease = Lease::Parse(json); });
  } catch (const StoreError& error) {
    if (error.kind() == StoreError::kBusy) throw;
  }
  return lease;
}

std::optional<Lease> HeldLease(const std::string& path, Instant now) {
  std::optional<Lease> lease = ReadLease(path);
  return lease && lease->IsHeld(now) ? lease : std::nullopt;
}

std::string PathIn(const std::string& folder, const std::string& stem) {
  return folder + '/' + stem + ".json";
}

std::string IdOf(std::string_view value) {
  std::string id = SanitizeLeaseName(value);
  if (id.empty()) {
    throw StoreError(StoreError::kInvalid,
                     "lease id " + Quote(value) + " has no usable characters");
  }
  return id;
}

std::string ScopeOf(const LeaseRequest& request) {
  const std::string_view scope = Trim(request.scope);
  return std::string(scope.empty() ? kDefaultScope : scope);
}

// The name of a lease's file, without ".json".
std::string StemOf(const LeaseRequest& request, const std::string& id) {
  if (!request.exclusive) return id;
  const std::string stem = SanitizeLeaseName(ScopeOf(request));
  return stem.empty() ? std::string(kDefaultScope) : stem;
}

void CheckNoRival(const LeaseRequest& request, const std::string& id,
                  const std::optional<Lease>& held) {
  if (!request.exclusive || !held || held->id == id) return;
  throw StoreError(StoreError::kConflict,
                   "exclusive lease scope " + Quote(ScopeOf(request)) +
                       " is already held by " + held->holder.Text() + " (" +
                       held->name + ", id " + held->id + ")");
}

// Returns the lease that `request` asks for, without its times.
Lease Validate(const LeaseRequest& request) {
  const auto require = [](bool condition, const char* message) {
    if (!condition) throw StoreError(StoreError::kInvalid, message);
  };
  const std::string_view name = Trim(request.name);
  require(!name.empty(), "lease name is required");
  std::string id = IdOf(Trim(request.id).empty() ? name : Trim(request.id));
  require(request.ttl.count() >= 0, "lease ttl must be greater than zero");
  require(request.pid >= 0, "lease pid must not be negative");
  const LeaseHolder& holder = request.holder;
  return {.id = std::move(id),
          .name = std::string(name),
          .pid = request.pid,
          .scope = request.exclusive ? ScopeOf(request) : "",
          .exclusive = request.exclusive,
          .holder = {std::string(Trim(holder.orchestrator)),
                     std::string(Trim(holder.tenant)),
                     std::string(Trim(holder.user))}};
}

void SetTimes(const std::optional<Lease>& renews, std::chrono::nanoseconds ttl,
              Instant now, Lease& lease) {
  lease.started_at = renews ? renews->started_at.value_or(now) : now;
  lease.renewed_at = renews ? std::optional(now) : std::nullopt;
  lease.expires_at = std::min(now + ttl, *lease.started_at + kLongestLease);
}

}  // namespace

std::string LeaseRelease::Text() const {
  if (outcome == kReleased) return "lease released: " + id;
  if (outcome == kNotHeld) return "lease not held: " + id;
  return "lease not released: " + id +
         (outcome == kHeldShared
              ? " is held as a shared lease; release it without --exclusive"
              : " is held as an exclusive claim; release it with --exclusive "
                "and the --scope it was taken with");
}

std::vector<Lease> LeaseFiles::List(Instant now) const {
  std::vector<Lease> leases;
  for (const std::string& folder : {shared_, exclusive_}) {
    for (const std::string& stem : ListFolder(folder, ".json")) {
      if (auto lease = HeldLease(PathIn(folder, stem), now)) {
        leases.push_back(*std::move(lease));
      }
    }
  }
  SortLeases(leases);
  return leases;
}

Lease LeaseFiles::Take(const LeaseRequest& request, Instant now) const {
  Lease lease = Validate(request);
  const std::chrono::nanoseconds ttl =
      request.ttl.count() > 0
          ? request.ttl
          : std::chrono::minutes(request.exclusive ? 5 : 15);
  const std::string& home = request.exclusive ? exclusive_ : shared_;
  const std::string stem = StemOf(request, lease.id);
  std::optional<LockedFolder> folder;
  if (!request.dry_run) {
    ClearExpired(now);
    folder.emplace(home);
  }
  // erun takes no lock, so a first claim must fail if erun's came first.
  for (bool first = request.exclusive;; first = false) {
    const std::optional<Lease> held = HeldLease(PathIn(home, stem), now);
    CheckNoRival(request, lease.id, held);
    SetTimes(held, ttl, now, lease);
    if (!folder) return lease;
    if (held || !first) break;
    if (folder->Create(stem + ".json", lease.Json())) return lease;
  }
  folder->Replace(stem + ".json", lease.Json());
  return lease;
}

LeaseRelease LeaseFiles::Release(const LeaseRequest& request,
                                 Instant now) const {
  if (Trim(request.id).empty()) {
    throw StoreError(StoreError::kInvalid, "lease id is required");
  }
  const std::string id = IdOf(Trim(request.id));
  const std::string& home = request.exclusive ? exclusive_ : shared_;
  const std::string stem = StemOf(request, id);
  const std::string path = PathIn(home, stem);
  std::optional<LockedFolder> folder;
  if (!request.dry_run) {
    ClearExpired(now);
    if (access(path.c_str(), F_OK) == 0) folder.emplace(home);
  }
  const std::optional<Lease> lease = ReadLease(path);
  const bool held = lease && lease->IsHeld(now);
  if (held) CheckNoRival(request, id, lease);
  if (folder && lease && (held || lease->id == id)) {
    folder->Remove(stem + ".json");
  }
  if (held) return {LeaseRelease::kReleased, id};
  folder.reset();
  for (const Lease& other : List(now)) {
    if (other.id != id) continue;
    return {other.exclusive ? LeaseRelease::kHeldExclusive
                            : LeaseRelease::kHeldShared,
            id};
  }
  return {LeaseRelease::kNotHeld, id};
}

void LeaseFiles::Extend(const std::string& id, const std::string& name,
                        int64_t pid, std::chrono::nanoseconds ttl,
                        Instant now) const {
  const LockedFolder folder(shared_);
  std::optional<Lease> old = ReadLease(PathIn(shared_, id));
  if (old && (old->pid != pid || old->HasExpired(now) ||
              old->started_at.value_or(now) + kLongestLease < now + ttl)) {
    old.reset();
  }
  Lease lease = {.id = id, .name = name, .pid = pid};
  SetTimes(old, ttl, now, lease);
  folder.Replace(id + ".json", lease.Json());
}

void LeaseFiles::Drop(const std::string& id) const {
  unlink(PathIn(shared_, id).c_str());
}

void LeaseFiles::ClearExpired(Instant now) const {
  for (const std::string& home : {shared_, exclusive_}) {
    const std::vector<std::string> stems = ListFolder(home, ".json");
    if (stems.empty()) continue;
    const LockedFolder folder(home);
    for (const std::string& stem : stems) {
      // One whose process seems dead stays: it may be of another namespace.
      const std::optional<Lease> lease = ReadLease(PathIn(home, stem));
      if (lease && lease->HasExpired(now)) folder.Remove(stem + ".json");
    }
  }
}

}  // namespace erun::status
