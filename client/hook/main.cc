// erun-status-hook: records one event of an AI tool. Tools take a hook's output
// and exit status as orders, so it prints nothing and always exits with 0.

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "server/agents/agent.h"
#include "server/agents/ancestry.h"
#include "server/agents/failure_log.h"
#include "server/agents/payload.h"
#include "server/agents/tools/tools.h"
#include "server/agents/tracker.h"
#include "server/base/store_error.h"
#include "server/base/text.h"
#include "server/base/variable.h"
#include "server/base/version.h"
#include "server/home/paths.h"
#include "server/home/session_files.h"

namespace erun::status::agents {
namespace {

constexpr char kUsage[] =
    R"(Usage: erun-status-hook claude|codex|gemini [--tenant NAME] [--environment NAME]

Records the event that an AI tool passes on stdin. It prints nothing and always
exits with 0. Set it up with `erun-status hooks install TOOL`, and check it with
`erun-status hooks status TOOL`.
)";

struct Arguments {
  const Agent* agent = nullptr;
  Target target;
};

Arguments ParseArguments(std::span<char*> words) {
  Arguments parsed;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view flag = word.substr(0, word.find('='));
    std::string* value = flag == "--tenant"        ? &parsed.target.tenant
                         : flag == "--environment" ? &parsed.target.environment
                                                   : nullptr;
    if (value != nullptr && flag != word) {
      *value = word.substr(flag.size() + 1);
    } else if (value != nullptr && i + 1 < words.size()) {
      *value = words[++i];
    } else if (parsed.agent == nullptr && FindAgent(word) != nullptr) {
      parsed.agent = FindAgent(word);
    } else {
      throw std::runtime_error("unexpected argument " + Quote(word));
    }
  }
  if (parsed.agent == nullptr) throw std::runtime_error("no tool is named");
  return parsed;
}

// To the end, so that the tool never writes to a closed pipe.
std::string ReadInput() {
  std::string input;
  if (isatty(STDIN_FILENO) != 0) return input;
  char buffer[16384];
  while (const ssize_t size = read(STDIN_FILENO, buffer, sizeof buffer)) {
    if (size < 0) ThrowErrno("read", "stdin");
    input.append(buffer, size);
  }
  return input;
}

Payload ParsePayload(const Agent& agent, std::string_view input) {
  try {
    return Payload::Parse(agent, input);
  } catch (const StoreError& error) {
    throw std::runtime_error("the payload of " + std::string(agent.name) +
                             " is not a JSON object: " + error.what());
  }
}

// Notes what the reaper and `erun-status run` need to report the agent's end.
void NoteProcess(const ProcessId& process, HookMemory& memory) {
  memory.oom = process == memory.agent ? memory.oom.Recount()
                                       : OomCount::OfProcess(process.pid);
  memory.agent = process;
  memory.run = Variable(kRunVariable);
}

void Record(std::span<char*> words) {
  const std::string input = ReadInput();
  const Arguments arguments = ParseArguments(words);
  const Agent& agent = *arguments.agent;
  const Payload payload = ParsePayload(agent, input);
  if (payload.kind == EventKind::kNone) return;
  const ProcessId process = FindAgentProcess(agent);
  const SessionFiles sessions(ActivityFolder(LocalTarget(arguments.target)));
  sessions.Update(payload.session_id, [&](std::optional<SessionRecord> last) {
    auto record = Track(std::move(last), payload, Instant::Now());
    if (record) {
      record->tool = agent.name;
      NoteProcess(process, *record->memory);
    }
    return record;
  });
}

void Main(std::span<char*> words) {
  const std::string_view only = words.size() == 1 ? words[0] : "";
  if (only == "--version") {
    printf("erun-status-hook %s\n", std::string(kVersion).c_str());
  } else if (only == "--help" || only == "-h") {
    fputs(kUsage, stdout);
  } else {
    signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a plain error.
    try {
      Record(words);
    } catch (const std::exception& error) {
      LogFailure(error.what());
    }
  }
}

}  // namespace
}  // namespace erun::status::agents

int main(int argc, char** argv) {
  erun::status::agents::Main({argv + 1, argv + argc});
  return 0;
}
