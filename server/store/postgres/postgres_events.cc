// Reads pages of a tenant's event log from PostgreSQL. An event's position in
// the log is a time in microseconds, and serves as its cursor.
//
// In the SQL, `api.` stands for the schema that holds this program's functions.
// Spelled(text, Enum_MAX) returns the enum value whose JSON name is `text`. An
// edge is a server that runs beside the environments and reads their local
// files.
#include "server/store/postgres/postgres_events.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "erun/status/v1/environment.json.h"
#include "server/base/converting.h"
#include "server/base/text.h"
#include "server/store/postgres/session_row.h"
#include "server/store/postgres/values.h"
#include "server/store/session_store.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// A page is cut at this size, well below a gRPC client's usual limit of 4 MiB.
constexpr size_t kPageBytes = 1 << 20;

constexpr std::string_view kSql =
    "SELECT position, more, expired, event_id, environment, event_time, "
    "published, state, silent, attention_only, (session).* "
    "FROM api.read_events($1, $2, $3, $4, $5, $6, $7, $8)";

// Converts a row to an event. `published` holds the serialized event if an edge
// sent it. Otherwise this server logged the event, and it is built from the
// other columns.
v1::Event EventOf(const std::string& tenant, const Row& row) {
  const Target target = {tenant, *row["environment"]};
  v1::Event event;
  if (!Parse(row["published"], event)) {
    event.set_id(*row["event_id"]);
    *event.mutable_time() = TimestampOf(row["event_time"]);
    event.set_state(Spelled(row["state"].value_or(""), v1::LifecycleState_MAX));
    event.set_silent(IsTrue(row["silent"]));
    event.set_attention_only(IsTrue(row["attention_only"]));
  }
  event.set_tenant(tenant);
  event.set_environment(target.environment);
  if (row["session_id"]) {
    ReadSession(row, target, *event.mutable_session());
    CutLongText(*event.mutable_session());
  }
  return event;
}

// Converts the result of read_events(). Its first row describes the page, and
// each later row is an event.
EventPage PageOf(const std::string& tenant, const Rows& rows) {
  const Row& header = rows.front();
  EventPage page = {.cursor = *header["position"],
                    .more = IsTrue(header["more"]),
                    .expired = IsTrue(header["expired"])};
  size_t bytes = 0;
  for (const Row& row : std::span(rows).subspan(1)) {
    if (bytes > kPageBytes) {
      page.cursor = page.entries.back().cursor;
      page.more = true;
      break;
    }
    // A position is also the time at which the event was numbered.
    page.entries.push_back({EventOf(tenant, row), *row["position"],
                            TimeOf(row["position"]), *row["owner"]});
    // An event that an edge published has null in this column.
    page.entries.back().repeats_state = IsTrue(row["attention_only"]);
    bytes += page.entries.back().event.ByteSizeLong();
  }
  return page;
}

}  // namespace

void PostgresEvents::Read(EventQuery query, Callback<EventPage> done) {
  Cell after = NullIfEmpty(query.after);
  if (after &&
      (!std::ranges::all_of(*after, absl::ascii_isdigit) || !Integer(after))) {
    return done(Error(ErrorCode::kInvalidArgument,
                      Quote(*after) + " is not a cursor of this server"));
  }
  Cell since;
  if (query.since > absl::UnixEpoch()) since = Micros(query.since);
  // A position is a time, so starting at `since` makes the page say whether
  // later events have expired. The margin allows for an edge's clock being
  // ahead.
  if (!after && since) after = Micros(query.since - absl::Seconds(5));
  const Visibility& visible = query.visibility;
  const std::string& tenant = visible.tenant;
  // If the caller may see nothing, filter by "/", which is never an
  // environment's name.
  const Cell environment = visible.Shows({tenant, visible.environment})
                               ? NullIfEmpty(visible.environment)
                               : "/";
  database_.Run(tenant,
                {kSql,
                 {tenant, after, environment, NullIfEmpty(query.session),
                  NullIfEmpty(visible.owner), NullIfEmpty(visible.owner_alias),
                  std::move(since), absl::StrCat(query.limit)}},
                Converting(std::move(done), std::bind_front(PageOf, tenant)));
}

void PostgresEvents::End(const Visibility& visibility,
                         Callback<std::string> done) {
  // Reading from beyond the log gives an empty page that ends where the log
  // does.
  Read({.visibility = visibility,
        .after = absl::StrCat(std::numeric_limits<int64_t>::max())},
       [done = std::move(done)](absl::StatusOr<EventPage> page) mutable {
         if (!page.ok()) return done(page.status());
         done(std::move(page->cursor));
       });
}

}  // namespace erun::status::postgres
