// Stores notification subscriptions and delivery queues by calling the SQL
// functions in functions/subscriptions.sql and functions/delivery.sql.
//
// A subscription says where to send a person's notifications. Each tenant has
// one queue of pending notifications, which one server replica at a time may
// claim. In the SQL, `api.` stands for the schema that holds this program's
// functions. Spelled(text, Enum_MAX) returns the enum value whose JSON name is
// `text`.
#include "server/store/postgres/postgres_subscriptions.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "erun/status/v1/service.json.h"
#include "proto/runtime/json_writer.h"
#include "server/base/converting.h"
#include "server/base/proto_time.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Returns a SELECT over `call`, an SQL function that returns rows of the table
// `subscriptions`.
std::string SelectFrom(std::string_view call) {
  return absl::StrCat(
      "SELECT tenant, subscription_id, subscriber, kind, name, owner, "
      "environment, url, secret, api.micros(created_at) AS created_at, "
      "api.micros(last_delivered_at) AS last_delivered_at, last_error, "
      "owner_alias, api.micros(paused_at) AS paused_at, position, refused, "
      "owes_last_notice, array_to_string(categories, ',') AS categories "
      "FROM api.",
      call, " ORDER BY created_at");
}

StoredSubscription SubscriptionOf(const Row& row) {
  StoredSubscription stored = {
      .tenant = *row["tenant"],
      .url = *row["url"],
      .owner_alias = *row["owner_alias"],
      .logged_after = TimeOf(row["position"]),
      .refused = IsTrue(row["refused"]),
      .owes_last_notice = IsTrue(row["owes_last_notice"])};
  v1::Subscription& subscription = stored.subscription;
  subscription.set_subscription_id(*row["subscription_id"]);
  subscription.set_subscriber(*row["subscriber"]);
  subscription.set_kind(Spelled(*row["kind"], v1::DestinationKind_MAX));
  subscription.set_name(*row["name"]);
  subscription.set_owner(*row["owner"]);
  subscription.set_environment(*row["environment"]);
  subscription.set_secret(*row["secret"]);
  for (const std::string_view category :
       absl::StrSplit(*row["categories"], ',', absl::SkipEmpty())) {
    subscription.add_on(category);
  }
  subscription.set_last_error(*row["last_error"]);
  *subscription.mutable_created_at() = TimestampOf(row["created_at"]);
  if (const Cell& delivered_at = row["last_delivered_at"]) {
    *subscription.mutable_last_delivered_at() = TimestampOf(delivered_at);
  }
  if (const Cell& paused_at = row["paused_at"]) {
    *subscription.mutable_paused_at() = TimestampOf(paused_at);
  }
  return stored;
}

SubscriptionStore::Found SubscriptionsOf(const Rows& rows) {
  SubscriptionStore::Found found;
  for (const Row& row : rows) found.push_back(SubscriptionOf(row));
  return found;
}

}  // namespace

void PostgresSubscriptions::Create(const StoredSubscription& wanted,
                                   Callback<v1::Subscription> done) {
  static const std::string kSql = SelectFrom(
      "create_subscription($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)");
  const v1::Subscription& it = wanted.subscription;
  database_.Run(
      wanted.tenant,
      {kSql,
       {wanted.tenant, it.subscriber(), std::string(v1::Spelling(it.kind())),
        it.name(), it.owner(), it.environment(), wanted.url, it.secret(),
        wanted.owner_alias,
        Micros(std::max(wanted.token_issued_at, absl::UnixEpoch())),
        absl::StrJoin(it.on(), ",")}},
      Converting(
          std::move(done),
          [](const Rows& rows) -> absl::StatusOr<v1::Subscription> {
            if (!rows.empty()) return SubscriptionOf(rows.front()).subscription;
            return Error(
                ErrorCode::kConflict,
                "you already have a subscription with that URL, owner and "
                "environment");
          }));
}

void PostgresSubscriptions::List(const SubscriptionQuery& query,
                                 Callback<Found> done) {
  static const std::string kSql =
      SelectFrom("list_subscriptions($1, $2, $3, $4)");
  Find(kSql, query, std::move(done));
}

void PostgresSubscriptions::Delete(const SubscriptionQuery& query,
                                   Callback<Found> done) {
  static const std::string kSql =
      SelectFrom("delete_subscriptions($1, $2, $3, $4)");
  Find(kSql, query, std::move(done));
}

void PostgresSubscriptions::Find(std::string_view sql,
                                 const SubscriptionQuery& query,
                                 Callback<Found> done) {
  database_.Run(
      query.tenant,
      {sql, {query.tenant, query.subscriber, query.environment, query.id}},
      Converting(std::move(done), SubscriptionsOf));
}

absl::StatusOr<std::vector<std::string>>
PostgresSubscriptions::TenantsToNotify() {
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      // The leading space keeps this queue of statements apart from the
      // tenants'.
      " notifications", {"SELECT * FROM api.tenants_to_notify()"});
  if (!rows.ok()) return rows.status();
  std::vector<std::string> tenants;
  for (const Row& row : *rows) tenants.push_back(*row[0]);
  return tenants;
}

void PostgresSubscriptions::Resume(const StoredSubscription& subscription) {
  // The result is ignored: Database logs a failure, and the user can send
  // another test.
  database_.Run(
      subscription.tenant,
      {"SELECT api.resume_subscription($1, $2)",
       {subscription.tenant, subscription.subscription.subscription_id()}},
      [](const absl::StatusOr<Rows>&) {});
}

// Claims a tenant's queue for the duration kLease. One row has the claim's id
// and how far the event log has been read, and each other row is a record of
// the queue.
absl::StatusOr<SubscriptionStore::Claimed> PostgresSubscriptions::Claim(
    const std::string& tenant) {
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      tenant,
      {"SELECT * FROM api.claim_queue($1, $2)", {tenant, Interval(kLease)}});
  if (!rows.ok()) return rows.status();
  if (rows->empty()) return absl::AbortedError("another replica has the queue");
  Claimed claimed;
  for (const Row& row : *rows) {
    if (row["record_key"]) {
      claimed.queue.records[*row["record_key"]] = *row["record"];
    } else {
      claimed.claim = *row["new_claim"];
      claimed.queue.cursor = *row["read_to"];
    }
  }
  return claimed;
}

// Stores the queue's changes, and renews or releases the claim. A record that
// is sent with only its key is deleted. Returns a version that changes whenever
// the tenant's subscriptions do.
absl::StatusOr<std::string> PostgresSubscriptions::Save(
    const std::string& tenant, const std::string& claim,
    const QueueUpdate& update) {
  json::Writer changes;
  changes.Raw(R"({"records":[)");
  for (const auto& [key, record] : update.records) {
    changes.Raw(R"({"key":)");
    changes.String(key);
    if (record) {
      changes.Key("record");
      changes.String(Bytea(*record));
    }
    changes.Close('}');
  }
  changes.Close(']');
  changes.Raw(R"("statuses":[)");
  for (const auto& [id, status] : update.statuses) {
    changes.Raw(R"({"id":)");
    changes.String(id);
    changes.Key("error");
    changes.String(status.last_error);
    changes.Key("refused");
    changes.Bool(status.refused);
    changes.Key("owes_last_notice");
    changes.Bool(status.owes_last_notice);
    if (status.last_delivered_at) {
      changes.Key("delivered_at");
      changes.Int(absl::ToUnixMicros(*status.last_delivered_at));
    }
    changes.Close('}');
  }
  changes.Close(']');
  changes.Close('}');

  Cell due;
  if (update.due_in != absl::InfiniteDuration()) {
    due = Interval(std::max(update.due_in, absl::ZeroDuration()));
  }
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      tenant, {"SELECT api.save_queue($1, $2, $3, $4, $5, $6)",
               {tenant, claim, update.release ? Cell() : Interval(kLease),
                update.cursor, std::move(due), std::string(changes.json())}});
  if (!rows.ok()) return rows.status();
  const Cell& version = rows->front()[0];
  if (!version) return absl::AbortedError("the queue's claim was lost");
  return *version;
}

}  // namespace erun::status::postgres
