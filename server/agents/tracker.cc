#include "server/agents/tracker.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace erun::status::agents {
namespace {

using enum EventKind;

// A wait reason that readers take for none.
constexpr std::string_view kUnsaid = "unsaid";

// An interrupted call never reports its end, so the lists need a bound.
constexpr size_t kMaxRemembered = 64;

bool Waits(const OpenCall& call) { return !call.waits_for.empty(); }

// Applies one payload to the memory of a session.
class Step {
 public:
  Step(const Payload& payload, Instant now, HookMemory& memory)
      : payload_(payload),
        now_(now),
        memory_(memory),
        who_(payload.call.subagent) {}

  // Returns false if the event tells nothing.
  bool Apply() {
    switch (payload_.kind) {
      case kSessionStart:
        return StartSession();
      case kPrompt:
        return StartTurn();
      case kWakeUp:
        return NoteWork();
      case kToolStart:
        return StartCall();
      case kToolEnd:
        return EndCall();
      case kPermission:
        return Ask(kAsksPermission);
      case kQuestion:
        return Ask(kAsksQuestion);
      case kStillWaiting:
        return !IsAsking() && Ask(kAsksPermission);
      case kTurnEnd:
        return who_.empty() ? EndTurn(kFinished) : EndSubagent();
      case kTurnError:
        // It also fires for requests on the side.
        return who_.empty() ? IsBusy() && EndTurn(kFailed) : EndSubagent();
      case kIdle:
        return IsBusy() && memory_.subagents.empty() && EndTurn(kFinished);
      case kSubagentStart:
        return !who_.empty() && NoteWork();
      case kSubagentEnd:
        return EndSubagent();
      default:
        return false;
    }
  }

 private:
  bool IsAsking() const { return std::ranges::any_of(memory_.calls, Waits); }
  bool IsBusy() const { return memory_.turn_outcome.empty() && !IsAsking(); }

  bool IsOfEndedTurn() const {
    if (!payload_.turn.empty() && payload_.turn != memory_.turn) {
      return payload_.turn == memory_.previous_turn;
    }
    return !memory_.turn_outcome.empty() && memory_.turn_outcome != kStarted;
  }

  void NoteTurn() {
    if (payload_.turn.empty() || payload_.turn == memory_.turn) return;
    memory_.previous_turn = std::exchange(memory_.turn, payload_.turn);
  }

  bool StartSession() {
    if (!who_.empty()) return false;
    memory_ = {.turn_outcome = std::string(kStarted)};
    return true;
  }

  bool StartTurn() {
    // Whoever can type a prompt has no dialog open.
    if (who_.empty()) {
      std::erase_if(memory_.calls, [](const OpenCall& call) {
        return call.subagent.empty() || Waits(call);
      });
      memory_.turn_began = now_;
    }
    return NoteWork();
  }

  bool EndTurn(std::string_view outcome) {
    memory_.turn_outcome = outcome;
    NoteTurn();
    ForgetCallsOf("");
    // The tool's own count corrects ours, which an interrupt leaves too high.
    if (const std::optional<size_t> running = payload_.background_subagents) {
      if (*running == 0) memory_.calls.clear();
      if (*running == 0 || *running > memory_.subagents.size()) {
        memory_.subagents.resize(std::min(*running, kMaxRemembered));
      }
    }
    return true;
  }

  bool StartCall() {
    // No hook says that a permission was refused, but its asker has moved on.
    ForgetBarePromptsOf(who_);
    for (OpenCall& call : memory_.calls) {
      if (call.subagent == who_) call.waits_for.clear();
    }
    Remember(payload_.call, memory_.calls);
    return NoteWork();
  }

  bool EndCall() {
    if (const OpenCall* call = FindCall()) {
      memory_.calls.erase(memory_.calls.begin() + (call - &memory_.calls[0]));
    } else if (who_.empty() && IsOfEndedTurn()) {
      return false;
    }
    ForgetBarePromptsOf(who_);
    // A subagent's may come after its own end, and must not bring it back.
    return !who_.empty() || NoteWork();
  }

  bool Ask(std::string_view reason) {
    OpenCall* call = FindCall();
    if (call == nullptr) call = &Remember(payload_.call, memory_.calls);
    // A question comes with a request for permission to ask it.
    if (call->waits_for != kAsksQuestion) call->waits_for = reason;
    return NoteWork();
  }

  bool EndSubagent() {
    if (who_.empty()) return false;
    ForgetCallsOf(who_);
    const auto found = FindSubagent();
    if (found == memory_.subagents.end()) return false;
    memory_.subagents.erase(found);
    return true;
  }

  // Whoever fired the event is at work. Only the main agent opens a turn.
  bool NoteWork() {
    if (who_.empty()) {
      if (!memory_.turn_outcome.empty() || !memory_.turn_began) {
        memory_.turn_began = now_;
      }
      memory_.turn_outcome.clear();
      NoteTurn();
    } else if (const auto found = FindSubagent();
               found != memory_.subagents.end()) {
      found->id = who_;
    } else {
      Remember({who_}, memory_.subagents);
    }
    return true;
  }

  // Finds this subagent, or else one that was only counted.
  std::vector<Subagent>::iterator FindSubagent() {
    const auto found = std::ranges::find(memory_.subagents, Subagent{who_});
    return found != memory_.subagents.end()
               ? found
               : std::ranges::find(memory_.subagents, Subagent{});
  }

  // Finds the call that the event is about. Not every event has the call's id,
  // and a person may have edited its input.
  OpenCall* FindCall() {
    const OpenCall& wanted = payload_.call;
    OpenCall* best = nullptr;
    int best_score = 0;
    for (OpenCall& call : memory_.calls) {
      if (call.subagent != who_ || call.tool != wanted.tool) continue;
      const bool have_ids = !call.id.empty() && !wanted.id.empty();
      if (have_ids && call.id != wanted.id) continue;
      const int score = (have_ids ? 2 : 0) +
                        (call.input_digest == wanted.input_digest ? 1 : 0);
      if (score >= best_score) {
        best = &call;
        best_score = score;
      }
    }
    return best;
  }

  void ForgetCallsOf(const std::string& who) {
    std::erase_if(memory_.calls,
                  [&](const OpenCall& call) { return call.subagent == who; });
  }

  void ForgetBarePromptsOf(const std::string& who) {
    std::erase_if(memory_.calls, [&](const OpenCall& call) {
      return call.subagent == who && call.tool.empty();
    });
  }

  template <typename T>
  static T& Remember(const T& item, std::vector<T>& items) {
    if (items.size() >= kMaxRemembered) items.erase(items.begin());
    return items.emplace_back(item);
  }

  const Payload& payload_;
  const Instant now_;
  HookMemory& memory_;
  const std::string& who_;
};

// After a raw report only the main agent's word counts against it.
HookMemory MemoryOfRawReport(const SessionRecord& record, bool by_subagent) {
  HookMemory memory;
  if (record.event == kTurnEndEvent) {
    memory.turn_outcome = memory.wait_reason = kFinished;
  } else if (record.event == kNotifyEvent && by_subagent) {
    memory.wait_reason = kUnsaid;
    memory.calls.push_back({.waits_for = memory.wait_reason});
  }
  return memory;
}

}  // namespace

std::optional<SessionRecord> Track(std::optional<SessionRecord> last,
                                   const Payload& payload, Instant now) {
  const EventKind kind = payload.kind;
  const bool by_subagent = !payload.call.subagent.empty();
  if (!last && kind == kIdle) return std::nullopt;
  SessionRecord record = std::move(last).value_or(SessionRecord());
  if (record.IsOver()) {
    // Anything but a fresh start is a straggler.
    const bool starts =
        kind == kSessionStart || kind == kPrompt || kind == kToolStart;
    if (by_subagent || !starts) return std::nullopt;
    record = {};
  }
  if (!record.memory) {
    record.memory = kind == kToolEnd && !by_subagent
                        ? HookMemory()
                        : MemoryOfRawReport(record, by_subagent);
  }
  HookMemory& memory = *record.memory;
  if (kind == kExit && !by_subagent) {
    record.End(now, std::nullopt, payload.exit_reason);
  } else if (Step(payload, now, memory).Apply()) {
    const std::string before = record.event;
    record.FollowMemory();
    if (kind == kPrompt && !by_subagent) record.event = kTurnStartEvent;
    // A wait keeps the time at which it began, whatever subagents do.
    const bool same_wait =
        by_subagent && before == record.event && !record.IsBusy();
    if (!same_wait) record.at = now;
    record.exit_code.reset();
    record.exit_reason.clear();
  } else {
    return std::nullopt;
  }
  if (memory.project.empty()) memory.project = payload.folder;
  if (!by_subagent && !payload.transcript.empty()) {
    memory.transcript = payload.transcript;
  }
  return record;
}

}  // namespace erun::status::agents
