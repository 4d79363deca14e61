#ifndef SERVER_AGENTS_PLUGINS_PLUGINS_H_
#define SERVER_AGENTS_PLUGINS_PLUGINS_H_

#include <string_view>

namespace erun::status::agents {

// Returns NAME.js as a module of one file. It needs the constants of host.d.ts
// above it.
std::string_view PluginSource(std::string_view name);

}  // namespace erun::status::agents

#endif  // SERVER_AGENTS_PLUGINS_PLUGINS_H_
