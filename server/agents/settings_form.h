#ifndef SERVER_AGENTS_SETTINGS_FORM_H_
#define SERVER_AGENTS_SETTINGS_FORM_H_

#include <string_view>

namespace erun::status::agents {

// Where a tool keeps its hooks, and how they are written there.
struct SettingsForm {
  // The user's settings are in $home_variable/`under_variable` if that is set,
  // and else in ~/`under_home`.
  const char* home_variable = nullptr;
  std::string_view under_variable;
  std::string_view under_home;
  int timeout = 0;  // In the unit of those settings.
  std::string_view after_install;
};

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_SETTINGS_FORM_H_
