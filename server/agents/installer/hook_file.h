// A tool's file of hooks, whatever its form. The installer's rules see only
// this, so another form is another implementation and no new rule.
#ifndef SERVER_AGENTS_INSTALLER_HOOK_FILE_H_
#define SERVER_AGENTS_INSTALLER_HOOK_FILE_H_

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/agents/settings_form.h"

namespace erun::status::agents {

// One hook, ours or anyone's.
struct Hook {
  std::string Option(const std::string& key) const {
    const auto found = options.find(key);
    return found == options.end() ? "" : found->second;
  }

  std::string event;
  size_t group = 0;  // Its place among the event's hooks.
  size_t handler = 0;
  std::string command;  // For a shell.
  bool is_text = true;  // If not, `command` only stands for a list of words.
  std::map<std::string, std::string>
      options;  // Such as `matcher` and `timeout`.
};

// Each edit changes no byte but the hook's own.
class HookFile {
 public:
  // Says what is wrong if `text` is malformed, or has no room for `events`. A
  // blank text has no hooks.
  static absl::StatusOr<std::unique_ptr<HookFile>> Parse(
      const SettingsForm& form, const std::vector<std::string_view>& events,
      std::string text);

  virtual ~HookFile() = default;

  virtual const std::string& text() const = 0;

  // In the file's order. Removing one leaves only the earlier ones valid.
  virtual std::vector<Hook> Hooks() const = 0;

  // Why the tool cannot read the file although we can, or "".
  virtual std::string Flaw() const = 0;

  virtual void Add(std::string_view event, std::string_view command) = 0;
  virtual void SetCommand(const Hook& hook, std::string_view command) = 0;
  virtual void Remove(const Hook& hook) = 0;
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_INSTALLER_HOOK_FILE_H_
