#include "server/store/postgres/postgres_subscriptions.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "erun/status/v1/service.json.h"
#include "server/base/proto_time.h"
#include "server/store/postgres/values.h"
#include "server/store/spelled.h"

namespace erun::status::postgres {
namespace {

// Selects the columns of a function that returns `subscriptions`.
std::string SelectFrom(std::string_view call) {
  return absl::StrCat(
      "SELECT tenant, subscription_id, subscriber, kind, name, owner, "
      "environment, url, secret, "
      "erun_status.micros(created_at), erun_status.micros(last_delivered_at), "
      "last_error, "
      "position, encode(outbox, 'hex'), claim FROM erun_status.",
      call, " ORDER BY created_at");
}

enum Column : uint8_t {
  kTenant,
  kId,
  kSubscriber,
  kKind,
  kName,
  kOwner,
  kEnvironment,
  kUrl,
  kSecret,
  kCreatedAt,
  kLastDeliveredAt,
  kLastError,
  kPosition,
  kOutbox,
  kClaim
};

StoredSubscription SubscriptionOf(const Row& row) {
  StoredSubscription stored = {.tenant = *row[kTenant],
                               .url = *row[kUrl],
                               .cursor = *row[kPosition],
                               .claim = row[kClaim].value_or("")};
  std::ignore =
      absl::HexStringToBytes(row[kOutbox].value_or(""), &stored.outbox);
  v1::Subscription& subscription = stored.subscription;
  subscription.set_subscription_id(*row[kId]);
  subscription.set_subscriber(*row[kSubscriber]);
  subscription.set_kind(Spelled(*row[kKind], v1::DestinationKind_MAX));
  subscription.set_name(*row[kName]);
  subscription.set_owner(*row[kOwner]);
  subscription.set_environment(*row[kEnvironment]);
  subscription.set_secret(*row[kSecret]);
  subscription.set_last_error(*row[kLastError]);
  SetTime(TimeOf(row[kCreatedAt]), subscription.mutable_created_at());
  if (row[kLastDeliveredAt]) {
    SetTime(TimeOf(row[kLastDeliveredAt]),
            subscription.mutable_last_delivered_at());
  }
  return stored;
}

absl::StatusOr<SubscriptionStore::Found> FoundIn(
    const absl::StatusOr<Rows>& rows) {
  if (!rows.ok()) return rows.status();
  SubscriptionStore::Found found;
  for (const Row& row : *rows) found.push_back(SubscriptionOf(row));
  return found;
}

}  // namespace

void PostgresSubscriptions::Create(const StoredSubscription& wanted,
                                   Callback<v1::Subscription> done) {
  static const std::string kSql =
      SelectFrom("create_subscription($1, $2, $3, $4, $5, $6, $7, $8)");
  const v1::Subscription& it = wanted.subscription;
  database_.Run(
      wanted.tenant,
      {kSql,
       {wanted.tenant, it.subscriber(), std::string(v1::Spelling(it.kind())),
        it.name(), it.owner(), it.environment(), wanted.url, it.secret()}},
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        if (!rows.ok()) return done(rows.status());
        if (!rows->empty()) {
          return done(SubscriptionOf(rows->front()).subscription);
        }
        done(Error(ErrorCode::kConflict,
                   "you already have a subscription with that URL, owner and "
                   "environment"));
      });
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
      [done = std::move(done)](const absl::StatusOr<Rows>& rows) mutable {
        done(FoundIn(rows));
      });
}

absl::StatusOr<std::vector<std::string>>
PostgresSubscriptions::TenantsToNotify() {
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      " notifications", {"SELECT * FROM erun_status.tenants_to_notify()"});
  if (!rows.ok()) return rows.status();
  std::vector<std::string> tenants;
  for (const Row& row : *rows) tenants.push_back(*row[0]);
  return tenants;
}

absl::StatusOr<SubscriptionStore::Found> PostgresSubscriptions::Claim(
    const std::string& tenant) {
  static const std::string kSql = SelectFrom("claim_subscriptions($1, $2)");
  return FoundIn(
      database_.RunAndWait(tenant, {kSql, {tenant, Interval(kLease)}}));
}

absl::StatusOr<bool> PostgresSubscriptions::Save(
    const StoredSubscription& claimed, absl::Duration due_in, bool keep) {
  const v1::Subscription& it = claimed.subscription;
  Cell due;
  if (due_in != absl::InfiniteDuration()) {
    due = Interval(std::max(due_in, absl::ZeroDuration()));
  }
  Cell delivered_at;
  if (it.has_last_delivered_at()) {
    delivered_at =
        absl::StrCat(absl::ToUnixMicros(ToTime(it.last_delivered_at())));
  }
  const absl::StatusOr<Rows> rows = database_.RunAndWait(
      claimed.tenant, {"SELECT erun_status.save_subscription($1, $2, $3, $4, "
                       "$5, decode($6, 'hex'), $7, $8, $9)",
                       {claimed.tenant, it.subscription_id(), claimed.claim,
                        keep ? Cell(Interval(kLease)) : Cell(), claimed.cursor,
                        absl::BytesToHexString(claimed.outbox), std::move(due),
                        it.last_error(), std::move(delivered_at)}});
  if (!rows.ok()) return rows.status();
  return IsTrue(rows->front()[0]);
}

}  // namespace erun::status::postgres
