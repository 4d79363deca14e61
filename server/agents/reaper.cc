#include "server/agents/reaper.h"

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "server/agents/unhooked.h"
#include "server/base/log.h"
#include "server/base/store_error.h"
#include "server/files/file_reader.h"
#include "server/home/paths.h"
#include "server/home/session_files.h"
#include "server/platform/oom.h"
#include "server/platform/process.h"
#include "server/store/session_scan.h"

namespace erun::status {
namespace {

constexpr std::chrono::milliseconds kInterval(500);

// What a session that has not ended says of its agent.
struct Claim {
  ProcessId agent;
  OomCount oom;
  std::string news_file;
  std::optional<FileStamp> news_read;
};

std::optional<Claim> ClaimOf(const SessionRecord& record) {
  if (record.IsOver() || !record.memory ||
      !IsInOurNamespace(record.memory->agent) ||
      !SessionIdProblem(record.id).empty()) {
    return std::nullopt;
  }
  return Claim{record.memory->agent, record.memory->oom, NewsFileOf(record)};
}

// Watches one environment. While no record changes, a sweep costs one look at
// the folder and one or two at each live agent.
class Sweeper {
 public:
  Sweeper(FileWatcher& watcher, const Target& target)
      : files_(ActivityFolder(target)), scan_(watcher, files_) {}

  void Sweep(const std::stop_token& stop) {
    try {
      Refresh();
      for (auto& [process, agent] : agents_) {
        if (HasEnded(process)) {
          ReportEnd(process, agent, stop);
        } else {
          agent.oom.StillAlive();
        }
      }
      for (auto& [id, claim] : claims_) {
        if (!claim.news_file.empty()) ReportNews(id, claim);
      }
      last_error_.clear();
    } catch (const StoreError& error) {
      if (std::exchange(last_error_, error.what()) != error.what()) {
        LogWarning("cannot update an agent's session: " + last_error_);
      }
    }
  }

 private:
  struct Watched {
    OomWatch oom;
    std::vector<std::string> sessions;
  };

  void Refresh() {
    bool changed = false;
    // After an error, the next sweep resumes with what is left.
    scan_
        .ForEachChange([&](const SessionScan::Change& change) {
          changed = true;
          claims_.erase(change.id);
          if (auto claim =
                  change.record ? ClaimOf(*change.record) : std::nullopt) {
            claims_.emplace(change.id, *std::move(claim));
          }
        })
        .IgnoreError();
    if (!changed) return;
    for (auto& [process, agent] : agents_) agent.sessions.clear();
    for (const auto& [id, claim] : claims_) {
      agents_.try_emplace(claim.agent, OomWatch(claim.oom))
          .first->second.sessions.push_back(id);
    }
    std::erase_if(agents_, [](const auto& entry) {
      return entry.second.sessions.empty();
    });
  }

  void ReportEnd(const ProcessId& process, Watched& agent,
                 const std::stop_token& stop) const {
    const auto end = [&](std::optional<SessionRecord> record) {
      // Under the lock: it may have been resumed, or have ended, meanwhile.
      const auto claim = record ? ClaimOf(*record) : std::nullopt;
      if (!claim || claim->agent != process) {
        return std::optional<SessionRecord>();
      }
      // The kill must be later than both our last look and the last hook.
      const bool oom = agent.oom.SawKill() && OomWatch(claim->oom).SawKill();
      record->End(Instant::Now(), std::nullopt, oom ? kOomReason : "");
      return record;
    };
    while (!agent.sessions.empty() && !stop.stop_requested()) {
      files_.Update(agent.sessions.back(), end);
      agent.sessions.pop_back();
    }
  }

  void ReportNews(const std::string& id, Claim& claim) const {
    const FileStamp stamp = FileStamp::Of(claim.news_file);
    if (claim.news_read && claim.news_read->Matches(stamp)) return;
    const std::optional<SessionRecord> seen = files_.ReadOrSkip(id);
    if (const auto next = seen ? CatchUp(*seen, Instant::Now()) : seen) {
      // If a hook came first, the next sweep starts from what it wrote.
      files_.Update(id, [&](const std::optional<SessionRecord>& record) {
        return record == seen ? next : std::nullopt;
      });
    }
    claim.news_read = stamp;
  }

  const SessionFiles files_;
  SessionScan scan_;
  std::map<std::string, Claim> claims_;
  std::map<ProcessId, Watched> agents_;
  std::string last_error_;
};

// Makes `sweepers` those of the environments that there are now.
void FindEnvironments(FileWatcher& watcher, const Visibility& visibility,
                      std::map<Target, Sweeper>& sweepers) {
  std::map<Target, Sweeper> found;
  try {
    for (const Target& target : ActivityTargets()) {
      if (!visibility.Shows(target)) continue;
      found.insert(sweepers.extract(target));
      found.try_emplace(target, watcher, target);
    }
  } catch (const StoreError&) {
    return;  // Every read of a session reports the same failure.
  }
  sweepers.swap(found);
}

void Run(const std::stop_token& stop, const Visibility& visibility) {
  FileWatcher watcher(/*use_inotify=*/true);
  std::map<Target, Sweeper> sweepers;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    watcher.Drain();
    FindEnvironments(watcher, visibility, sweepers);
    for (auto& [target, sweeper] : sweepers) sweeper.Sweep(stop);
    stopped.wait_for(lock, stop, kInterval, [] { return false; });
  }
}

}  // namespace

Reaper::Reaper(Visibility visibility) : thread_(Run, std::move(visibility)) {}

}  // namespace erun::status
