#ifndef SERVER_SERVICE_HOSTED_HOSTED_OPTIONS_H_
#define SERVER_SERVICE_HOSTED_HOSTED_OPTIONS_H_

#include <cstddef>
#include <string>

namespace erun::status {

struct HostedOptions {
  std::string database_url;
  // Where to LISTEN, if `database_url` is a transaction pooler's.
  std::string listen_url;
  size_t connections = 8;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_HOSTED_HOSTED_OPTIONS_H_
