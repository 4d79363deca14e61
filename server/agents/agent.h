// How an AI tool is described. The descriptions are in tools/.
#ifndef SERVER_AGENTS_AGENT_H_
#define SERVER_AGENTS_AGENT_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/agents/event.h"
#include "server/agents/own_file.h"
#include "server/agents/settings_form.h"
#include "server/home/json.h"

namespace erun::status::agents {

struct Mapping {
  std::string_view event;
  EventKind kind;
  // If set, the row applies only to a payload whose `field` is `value`. A
  // final `*` stands for any text.
  std::string_view field;
  std::string_view value;
};

// Another tool that runs this one's hooks, and a variable that gives it away.
struct Borrower {
  std::string_view name;
  const char* variable;
};

struct Agent {
  std::string_view name;
  std::span<const Mapping> mappings;  // The first row that applies decides.
  std::string_view turn_field;
  // Adds what a row cannot say to the event that one made of `payload`.
  void (*read_more)(const JsonObject& payload, AgentEvent& event) = nullptr;

  // The path of its own file on a session, or empty, and what that file says.
  std::string (*own_file)(const AgentProcess& process) = nullptr;
  std::vector<AgentEvent> (*read_own_file)(const OwnFile& file) = nullptr;

  const char* pid_variable = nullptr;
  std::span<const Borrower> borrowers;
  std::string_view activity_kind =
      "cli";  // Of erun's, the one that its work is.
  // Without this flag, its sessions run in a daemon that all terminals share.
  std::string_view no_daemon_flag;

  SettingsForm settings;
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_AGENT_H_
