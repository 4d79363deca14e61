#include "server/store/postgres/connection.h"

#include <fcntl.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <exception>
#include <map>
#include <pqxx/pqxx>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "server/base/errors.h"

namespace erun::status::postgres {
namespace {

using Settings = std::map<std::string, std::string>;

// libpq's messages quote the parts of a URL that they dislike. Those would hold
// the password, or the piece of it after an unescaped `@` or `/`.
absl::StatusOr<Settings> ParseUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  Settings settings;
  for (const auto* option = options.get(); option && option->keyword;
       ++option) {
    if (option->val) settings[option->keyword] = option->val;
  }
  const auto value = [&settings](const char* key) -> std::string_view {
    return settings.contains(key) ? settings[key] : std::string_view();
  };
  if (!options || absl::StrContains(value("host"), '@') ||
      absl::StrContains(value("dbname"), '@') ||
      value("port").find_first_not_of("0123456789,") != std::string::npos) {
    return Error(ErrorCode::kInvalidArgument,
                 "the database URL is malformed: write "
                 "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and "
                 "percent-encode any of @ / ? % in the password");
  }
  // What the URL leaves open: a standby is passed over, and a peer that
  // vanishes is noticed in 15 s.
  settings.insert({{"target_session_attrs", "primary"},
                   {"connect_timeout", "5"},
                   {"keepalives_idle", "5"},
                   {"keepalives_interval", "5"},
                   {"tcp_user_timeout", "15000"},
                   {"fallback_application_name", "erun-statusd"}});
  settings["client_encoding"] = "UTF8";
  return settings;
}

ErrorCode CodeOf(std::string_view sqlstate) {
  if (sqlstate == "23503") return ErrorCode::kNotFound;
  if (sqlstate == "ES001") return ErrorCode::kLimitExceeded;
  // A lost connection, a standby, a deadlock, no resources, a lock, a time-out
  // or shut-down.
  for (const char* transient : {"08", "25", "40", "53", "55", "57"}) {
    if (sqlstate.starts_with(transient)) return ErrorCode::kUnavailable;
  }
  return sqlstate.empty() ? ErrorCode::kUnavailable : ErrorCode::kInternal;
}

// Returns what `work` does, or else what it throws.
template <typename Work>
auto Guarded(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const pqxx::failure& failure) {
    std::string message = failure.what();
    absl::RemoveExtraAsciiWhitespace(&message);
    // Before it are libpqxx's words about its own statement.
    constexpr std::string_view kSeverity = "ERROR: ";
    if (const size_t at = message.find(kSeverity); at != std::string::npos) {
      message.erase(0, at + kSeverity.size());
    }
    return Error(CodeOf(failure.sqlstate()), message);
  } catch (const std::exception& failure) {
    return Error(ErrorCode::kInternal, failure.what());
  }
}

Rows Copy(const pqxx::result& result) {
  Rows rows;
  rows.reserve(result.size());
  for (const auto& source : result) {
    Row& row = rows.emplace_back();
    row.reserve(source.size());
    for (const auto& field : source) {
      row.emplace_back();
      if (!field.is_null()) row.back().emplace(field.view());
    }
  }
  return rows;
}

class PqxxConnection final : public Connection {
 public:
  explicit PqxxConnection(const Settings& settings)
      : connection_(settings),
        socket_(fcntl(connection_.sock(), F_DUPFD_CLOEXEC, 0)) {
    // An error's details would quote tenants' rows.
    connection_.set_verbosity(pqxx::error_verbosity::terse);
    connection_.set_notice_handler([](pqxx::zview) {});
  }
  ~PqxxConnection() override { close(socket_); }

  bool has_socket() const { return socket_ >= 0; }

  absl::StatusOr<Rows> Run(const Query& query) override {
    return Guarded([&]() -> absl::StatusOr<Rows> {
      pqxx::params parameters;
      for (const std::optional<std::string>& value : query.parameters) {
        if (!value) {
          parameters.append();
        } else if (absl::StrContains(*value, '\0')) {
          // libpq would cut it short.
          return Error(ErrorCode::kInvalidArgument, "a value holds a NUL");
        } else {
          parameters.append(pqxx::zview(*value));
        }
      }
      const pqxx::prepped statement(Prepared(query.sql));
      return Copy(
          pqxx::nontransaction(connection_).exec(statement, parameters));
    });
  }

  absl::StatusOr<Rows> RunScript(std::string_view sql) override {
    return Guarded([&]() -> absl::StatusOr<Rows> {
      return Copy(pqxx::nontransaction(connection_).exec(sql));
    });
  }

  absl::Status Listen(std::string_view channel,
                      std::function<void(std::string_view)> heard) override {
    return Guarded([&] {
      connection_.listen(channel, [heard](const pqxx::notification& note) {
        heard(note.payload);
      });
      return absl::OkStatus();
    });
  }

  absl::Status Receive() override {
    return Guarded([&] {
      connection_.await_notification(1, 0);
      return absl::OkStatus();
    });
  }

  bool IsLost() const override {
    // A server speaks unasked only to say goodbye.
    pollfd ready = {socket_, POLLIN};
    return poll(&ready, 1, 0) != 0;
  }

  void Sever() override { shutdown(socket_, SHUT_RDWR); }

 private:
  const std::string& Prepared(std::string_view sql) {
    if (const auto known = prepared_.find(sql); known != prepared_.end()) {
      return known->second;
    }
    std::string name = absl::StrCat("erun_status_", prepared_.size());
    connection_.prepare(name, std::string(sql));
    return prepared_[sql] = std::move(name);
  }

  pqxx::connection connection_;
  // Our own descriptor: libpq closes its one when it likes, and Sever() must
  // never meet that number reused.
  const int socket_;
  std::map<std::string_view, std::string> prepared_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(
    const std::string& url) {
  const absl::StatusOr<Settings> settings = ParseUrl(url);
  if (!settings.ok()) return settings.status();
  return Guarded([&]() -> absl::StatusOr<std::unique_ptr<Connection>> {
    auto connection = std::make_unique<PqxxConnection>(*settings);
    if (connection->has_socket()) return connection;
    return Error(ErrorCode::kUnavailable, "no file descriptor is free");
  });
}

}  // namespace erun::status::postgres
