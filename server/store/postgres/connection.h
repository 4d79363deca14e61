// One connection to PostgreSQL. Only connection.cc sees libpq.
#ifndef SERVER_STORE_POSTGRES_CONNECTION_H_
#define SERVER_STORE_POSTGRES_CONNECTION_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace erun::status::postgres {

// A value in PostgreSQL's text form, or NULL.
using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;
using Rows = std::vector<Row>;

// One statement, which is a transaction of its own.
struct Query {
  std::string_view sql;  // It must outlive the connection.
  Row parameters;
};

// Each call blocks. A failure is UNAVAILABLE where a retry may help, NOT_FOUND
// for a broken reference, LIMIT_EXCEEDED where the schema says so, and else
// INTERNAL; it never holds the password. Only Sever() is thread-safe.
class Connection {
 public:
  // `url` is a libpq connection string, in either form.
  static absl::StatusOr<std::unique_ptr<Connection>> Open(
      const std::string& url);

  virtual ~Connection() = default;

  // Runs a statement, which is prepared when it is first seen.
  virtual absl::StatusOr<Rows> Run(const Query& query) = 0;

  // Runs any number of statements, and gives the rows of the last.
  virtual absl::StatusOr<Rows> RunScript(std::string_view sql) = 0;

  // Has Receive() call `heard` with the payload of each of the channel's
  // notifications.
  virtual absl::Status Listen(std::string_view channel,
                              std::function<void(std::string_view)> heard) = 0;

  // Waits a second at most for notifications, and passes them on.
  virtual absl::Status Receive() = 0;

  // Whether the server has hung up on this idle connection. Does not block.
  virtual bool IsLost() const = 0;

  // Makes the call in progress, and all later ones, fail at once.
  virtual void Sever() = 0;
};

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_CONNECTION_H_
