// The database's schema: the numbered files of migrations/, which are embedded.
#ifndef SERVER_STORE_POSTGRES_SCHEMA_H_
#define SERVER_STORE_POSTGRES_SCHEMA_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/store/postgres/connection.h"

namespace erun::status::postgres {

// Applies the migrations that the database lacks, all or none, and returns a
// sentence on what it did. Of two that race, the second finds nothing to do.
absl::StatusOr<std::string> Migrate(const std::string& url);

// Fails, saying what to do, unless the database takes writes, has this
// program's schema or one that adds to it, and binds requests by row-level
// security.
absl::Status CheckSchema(Connection& connection);

}  // namespace erun::status::postgres

#endif  // SERVER_STORE_POSTGRES_SCHEMA_H_
