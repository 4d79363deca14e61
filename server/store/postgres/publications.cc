// Stores an edge server's publication by encoding it as one JSON argument of
// the SQL function publish(), which applies it in a single transaction.
//
// An edge runs beside an environment, and a publication is one message with
// that environment's status, sessions and events. A subject is the person or
// machine that a token was issued to. In the SQL, `api.` stands for the schema
// that holds this program's functions. Spelled(text, Enum_MAX) returns the enum
// value whose JSON name is `text`.
#include "server/store/postgres/publications.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "erun/status/v1/environment.json.h"
#include "proto/runtime/json_writer.h"
#include "server/base/converting.h"
#include "server/base/proto_time.h"
#include "server/resolve/deploy.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Writes one JSON object, which the SQL code reads with
// jsonb_populate_record(). The destructor closes the object.
class Record {
 public:
  explicit Record(json::Writer& out) : out_(out) { out_.Raw("{"); }
  ~Record() { out_.Close('}'); }

  void Text(std::string_view key, std::string_view value) {
    out_.Key(key);
    out_.String(value);
  }
  void Flag(std::string_view key, bool value) {
    out_.Key(key);
    out_.Bool(value);
  }
  void Time(std::string_view key, const google::protobuf::Timestamp& value) {
    out_.Key(key);
    out_.Int(absl::ToUnixMicros(ToTime(value)));
  }
  void Bytes(std::string_view key, const google::protobuf::MessageLite& value) {
    Text(key, Bytea(value.SerializeAsString()));
  }
  template <typename Items, typename Write>
  void List(std::string_view key, const Items& items, Write write) {
    out_.Key(key);
    out_.Raw("[");
    for (const auto& item : items) write(item, out_);
    out_.Close(']');
  }

 private:
  json::Writer& out_;
};

void WriteSession(const v1::SessionOverview& session, json::Writer& out) {
  const v1::AISessionStatus& status = session.status();
  Record record(out);
  record.Text("session_id", status.session_id());
  record.Time("occurred_at", status.last_activity());
  record.Flag("ended", status.state() == v1::AI_SESSION_STATE_EXITED ||
                           status.state() == v1::AI_SESSION_STATE_OOM_KILLED);
  record.Bytes("overview", session);
}

void WriteEvent(const v1::Event& event, json::Writer& out) {
  Record record(out);
  record.Text("event_id", event.id());
  record.Time("occurred_at", event.time());
  if (event.has_session()) {
    record.Text("session_id", event.session().status().session_id());
  } else {
    record.Text("state", v1::Spelling(event.state()));
  }
  record.Bytes("published", event);
}

void WriteString(const std::string& text, json::Writer& out) {
  out.String(text);
}

// Returns the names that an environment may be served under, in order of
// preference. The later ones are for when another subject's machine has the
// first: `devbox`, then `devbox-ann`, then `devbox-` and a hash of the subject.
std::vector<std::string> CandidateNames(const std::string& name,
                                        const Caller& caller) {
  constexpr size_t kMaxNameBytes = 63;
  constexpr size_t kMaxSuffixBytes = 20;
  std::vector<std::string> names = {name};
  // A token that is limited to one environment could not access it under
  // another name.
  if (!caller.environment.empty()) return names;
  const std::string subject = SubjectOf(caller);
  const std::string person = NameOf(caller).empty() ? subject : NameOf(caller);
  const std::string hash = absl::StrCat(absl::Hex(
      static_cast<uint32_t>(absl::ComputeCrc32c(subject)), absl::kZeroPad8));
  for (const std::string& suffix :
       {Slug(person.substr(0, std::min(person.find('@'), kMaxSuffixBytes))),
        hash}) {
    if (suffix.empty()) continue;
    names.push_back(absl::StrCat(
        name.substr(0, kMaxNameBytes - suffix.size() - 1), "-", suffix));
  }
  return names;
}

// Writes the JSON argument of publish(). The owner is the one that the edge
// names, or else the caller's subject.
void WritePublication(const v1::Publication& sent, const Caller& caller,
                      json::Writer& out) {
  const std::string subject = SubjectOf(caller);
  const std::string& owner = sent.owner().empty() ? subject : sent.owner();
  Record record(out);
  record.Text("environment", sent.environment());
  record.Text("edge_id", sent.edge_id());
  record.Text("id", sent.id());
  record.Text("after", sent.after());
  record.Time("sent_at", sent.sent_at());
  record.Text("subject", subject);
  record.Flag("is_admin", caller.admin);
  record.Text("owner", owner);
  record.Text("owner_name", owner == subject ? NameOf(caller) : "");
  record.Flag("names_owner", !sent.owner().empty());
  record.Flag("reset", sent.reset());
  record.Flag("more", sent.more());
  record.Flag("leaving", sent.leaving());
  if (sent.has_status()) {
    const v1::EnvironmentOverview& overview = sent.status().overview();
    // The registry requires a type, so a missing one gets a default. The
    // overview still shows the type as it was published.
    record.Text("type",
                v1::Spelling(overview.type() == v1::ENVIRONMENT_TYPE_UNSPECIFIED
                                 ? v1::ENVIRONMENT_TYPE_LOCAL_AGENT
                                 : overview.type()));
    record.Flag("is_implicit", overview.tenant() == kImplicitTenant &&
                                   overview.name() == kImplicitEnvironment);
    record.List("names", CandidateNames(sent.environment(), caller),
                WriteString);
    record.Text("state", v1::Spelling(overview.state()));
    record.Time("observed_at", sent.status().observed_at());
    record.Bytes("overview", overview);
    record.Bytes("status", sent.status());
  }
  record.List("sessions", sent.sessions(), WriteSession);
  record.List("removed", sent.removed_sessions(), WriteString);
  record.List("events", sent.events(), WriteEvent);
  record.Text("events_cursor", sent.events_cursor());
  record.Flag("more_events", sent.more_events());
}

// Converts the result of read_status(), which has no row if the environment
// does not exist.
absl::StatusOr<PublishedStatus> StatusOf(const std::string& tenant,
                                         const Rows& rows) {
  if (rows.empty()) return NoSuchEnvironment();
  const Row& row = rows.front();
  PublishedStatus published = {
      .target = {tenant, *row["environment"]},
      .type = Spelled(*row["type"], v1::EnvironmentType_MAX),
      .heard_at = TimeOf(row["heard_at"]),
      .age = DurationOf(row["age"]),
      .skew = DurationOf(row["skew"])};
  if (!Parse(row["status"], published.status.emplace()))
    published.status.reset();
  if (row["silent_since"]) published.silent_since = TimeOf(row["silent_since"]);
  return published;
}

}  // namespace

void Publications::Publish(const Caller& caller,
                           const v1::Publication& publication,
                           Callback<v1::Receipt> done) {
  json::Writer out;
  WritePublication(publication, caller, out);
  database_.Run(
      caller.tenant,
      {"SELECT * FROM api.publish($1, $2, $3, $4)",
       {caller.tenant, std::string(out.json()),
        Interval(lifetimes_.silent_after), Interval(lifetimes_.events)}},
      Converting(
          std::move(done),
          [this, target = Target{caller.tenant, publication.environment()},
           id = publication.id()](const Rows& rows) {
            const Row& row = rows.front();
            v1::Receipt receipt;
            // `last_id` is the id of the last publication that was applied for
            // this edge.
            receipt.set_accepted(row["last_id"] == id);
            receipt.set_last_id(*row["last_id"]);
            receipt.set_events_cursor(*row["last_cursor"]);
            if (const Cell& name = row["changed_environment"]) {
              announcer_.Announce({target.tenant, *name});
              if (*name != target.environment) receipt.set_published_as(*name);
            }
            return receipt;
          }));
}

void Publications::Read(const Target& target, Callback<PublishedStatus> done) {
  database_.Run(
      target.tenant,
      {"SELECT * FROM api.read_status($1, $2)",
       {target.tenant, target.environment}},
      Converting(std::move(done), std::bind_front(StatusOf, target.tenant)));
}

}  // namespace erun::status::postgres
