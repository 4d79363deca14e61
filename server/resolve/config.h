// erun's config: the files as they were read, and all that follows from them
// alone.
#ifndef SERVER_RESOLVE_CONFIG_H_
#define SERVER_RESOLVE_CONFIG_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "erun/status/v1/listing.pb.h"
#include "server/base/target.h"
#include "server/resolve/cloud.h"
#include "server/resolve/deploy.h"
#include "server/resolve/idle.h"
#include "server/resolve/stored.pb.h"

namespace erun::status {

template <typename Content>
struct ConfigFile {
  bool missing() const { return absl::IsNotFound(status); }
  bool broken() const { return !status.ok() && !missing(); }

  // Puts the file's path before `problem`, unless that names it already.
  std::string Located(std::string_view problem) const {
    return problem.find(path) == std::string_view::npos
               ? absl::StrCat(path, ": ", problem)
               : std::string(problem);
  }

  std::string path;
  absl::Status status;
  Content content;  // Empty unless `status` is OK.
  // What is probably not what was meant. Each names the file.
  std::vector<std::string> warnings;
};

struct Tenant {
  ConfigFile<stored::Tenant> file;
  bool listed = true;  // erun lists no folder that is a symlink.
};

struct Environment {
  Target target;  // By the names of its folders.
  ConfigFile<stored::Environment> file;
  bool listed = true;

  // Resolve() fills the rest.
  const Tenant* tenant = nullptr;
  absl::Status error;  // INVALID_CONFIG, if it has no read model.
  // Lacks what other files give: a project's registries, and sizing.
  v1::ListEnvironmentResult summary;
  IdlePolicy policy;
  const v1::CloudContext* cloud_context = nullptr;
  bool managed = false;
  std::string_view why_managed;  // Or why not.
  DeployQuery deploy;
  std::optional<InstanceQuery> instance;  // If the config says enough to ask.
};

// What the rules need to know of the process.
struct Surroundings {
  Visibility bound;
  std::string project_root;  // Empty outside a project.
  // Inside a pod: its environment, and the ports that it was given.
  Target pod;
  int64_t pod_mcp_port = 0;
  int64_t pod_ssh_port = 0;
  ZoneFinder find_zone;
  // Gives why a path is not a folder, or nothing if it is one.
  std::function<std::string(const std::string& path)> check_folder;
};

// It points into itself, so it can be moved but not copied.
struct Config {
  Config() = default;
  Config(Config&&) = default;

  const Tenant* FindTenant(const std::string& name) const {
    const auto found = tenants.find(name);
    return found == tenants.end() ? nullptr : &found->second;
  }
  const Environment* Find(const Target& target) const {
    const auto found = environments.find(target);
    return found == environments.end() ? nullptr : &found->second;
  }

  std::string directory;
  ConfigFile<stored::Root> root;
  std::vector<v1::ConfigBackup> backups;  // Newest first.
  // By folder. Each has a config file, though it may be broken.
  std::map<std::string, Tenant> tenants;
  std::map<Target, Environment> environments;

  // Resolve() fills the rest, and adds the implicit environment.
  std::vector<v1::CloudContext> cloud_contexts;  // By name.
  std::vector<v1::CloudProvider> providers;      // By alias, with no status.
  std::string default_tenant;  // The project's, else the root config's.
  v1::CurrentDirectory current_directory;
};

// Completes a config whose files were read. A broken file harms only the
// environments that it describes.
void Resolve(const Surroundings& surroundings, Config& config);

// Returns a path without `.`, `..` or extra slashes, as Go cleans it.
std::string CleanPath(std::string_view path);

// Returns a path's last element.
std::string_view BaseName(std::string_view path);

}  // namespace erun::status

#endif  // SERVER_RESOLVE_CONFIG_H_
