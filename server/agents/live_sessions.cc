#include "server/agents/live_sessions.h"

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/agents/evidence.h"
#include "server/agents/own_file.h"
#include "server/agents/session_rules.h"
#include "server/base/store_error.h"

namespace erun::status::agents {
namespace {

constexpr std::chrono::minutes kLeaseRenewal(10);

bool IsLive(const SessionRecord& record) {
  return record.IsHooked() && !record.IsOver();
}

}  // namespace

void LiveSessions::Update(const std::string& id,
                          const std::optional<SessionRecord>& record) {
  if (record && IsLive(*record)) {
    sessions_[id] = {.record = *record, .lease_renewed = Clock::now()};
  } else {
    sessions_.erase(id);
  }
}

std::string LiveSessions::Check(const std::stop_token& stop) {
  CheckProcesses();
  std::string failure;
  for (auto& [id, session] : sessions_) {
    if (stop.stop_requested()) break;
    try {
      CheckSession(session);
    } catch (const StoreError& error) {
      session.read.clear();
      if (error.kind() != StoreError::kBusy) failure = error.what();
    }
  }
  return failure;
}

void LiveSessions::CheckProcesses() {
  std::map<ProcessId, Watched> current;
  for (const auto& [id, session] : sessions_) {
    for (const AgentProcess& process : session.record.processes) {
      current.insert(processes_.extract(process.id));
      current.try_emplace(process.id, OomWatch(process.oom));
    }
  }
  processes_ = std::move(current);
  for (auto& [id, watched] : processes_) {
    watched.has_ended = HasEnded(id);
    if (watched.has_ended || !IsVisible(id)) continue;
    watched.was_seen_alive = true;
    watched.oom.StillAlive();
  }
}

void LiveSessions::CheckSession(Session& session) const {
  if (MayHaveChanged(session)) {
    // First with no lock, since most often there is nothing to write. Then with
    // it, since a hook may have come meanwhile.
    SessionRecord next = session.record;
    for (const AgentEvent& event : FindEvents(session.record)) {
      ApplyEvent(event, next);
    }
    if (next != session.record) {
      tracker_.Observe(next.id, [this](const SessionRecord& record) {
        return FindEvents(record);
      });
    }
  }
  if (is_server_ && Clock::now() - session.lease_renewed > kLeaseRenewal &&
      !IsStale(session.record)) {
    tracker_.RenewLease(session.record.id);
    session.lease_renewed = Clock::now();
  }
}

bool LiveSessions::MayHaveChanged(Session& session) const {
  const Instant now = Instant::Now();
  bool changed = false;
  for (const AgentProcess& process : session.record.processes) {
    changed |= EndOf(process).has_value();
    if (!IsVisible(process.id)) continue;
    changed |= !FindEndedTasks(process, now).empty();
    const std::string path = OwnFilePath(session.record, process);
    if (path.empty()) continue;
    const FileStamp stamp = FileStamp::Of(path);
    const auto read = session.read.find(path);
    changed |= read == session.read.end() || !read->second.Matches(stamp);
    // Soon after a hook, a file that stays as it is comes to mean something.
    if (now > process.last_hook + kOwnFileLag) session.read[path] = stamp;
  }
  return changed;
}

std::optional<AgentEvent> LiveSessions::EndOf(
    const AgentProcess& process) const {
  const auto found = processes_.find(process.id);
  if (found == processes_.end()) return std::nullopt;
  const Watched& watched = found->second;
  const bool lost = is_server_ && SeemsLost(process);
  if (!watched.has_ended && !lost) return std::nullopt;
  // The kill must be later than both our last look and the last hook.
  const bool oom =
      !lost && watched.oom.SawKill() && OomWatch(process.oom).SawKill();
  return AgentEvent{.kind = EventKind::kGone,
                    .at = Instant::Now(),
                    .process = process.id,
                    .exit_reason = oom ? kOomReason : "",
                    .lost = lost,
                    .late = !watched.was_seen_alive};
}

std::vector<AgentEvent> LiveSessions::FindEvents(
    const SessionRecord& record) const {
  std::vector<AgentEvent> events;
  if (!IsLive(record)) return events;
  const Instant now = Instant::Now();
  for (const AgentProcess& process : record.processes) {
    if (std::optional<AgentEvent> end = EndOf(process)) {
      events.push_back(*std::move(end));
    } else if (IsVisible(process.id)) {
      for (const auto& found :
           {FindEndedTasks(process, now), ReadOwnFile(record, process, now)}) {
        events.insert(events.end(), found.begin(), found.end());
      }
    }
  }
  return events;
}

}  // namespace erun::status::agents
