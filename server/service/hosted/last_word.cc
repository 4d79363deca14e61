#include "server/service/hosted/last_word.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "server/base/errors.h"
#include "server/resolve/lifecycle.h"

namespace erun::status {
namespace {

using postgres::LastWord;

bool IsLive(const LastWord& word) { return word.status && !word.silent_since; }

absl::Status FailureOf(const LastWord& word) {
  if (!IsLive(word) || !word.status->has_error()) return absl::OkStatus();
  const v1::ErrorBody& error = word.status->error();
  // Any other code would blame this request or its token.
  for (const ErrorCode code :
       {ErrorCode::kInvalidConfig, ErrorCode::kNotFound}) {
    absl::Status status = Error(code, error.message());
    if (KindOf(status).name == error.code()) return status;
  }
  return Error(ErrorCode::kInternal, error.message());
}

// Only the numbers move. What happens when one runs out is the edge's to say.
void Age(absl::Duration age, v1::IdleStatus& idle) {
  age = std::max(absl::Floor(age, absl::Seconds(1)), absl::ZeroDuration());
  const auto left = [age](int64_t seconds) {
    return std::max<int64_t>(
        0, absl::ToInt64Seconds(absl::Seconds(seconds) - age));
  };
  idle.set_seconds_until_stop(left(idle.seconds_until_stop()));
  idle.set_seconds_until_forced_stop(left(idle.seconds_until_forced_stop()));
  for (v1::IdleMarker& marker : *idle.mutable_markers()) {
    marker.set_seconds_remaining(left(marker.seconds_remaining()));
    for (v1::MarkerClient& client : *marker.mutable_clients()) {
      if (!client.has_last_activity()) continue;
      client.set_seconds_ago(
          absl::ToInt64Seconds(absl::Seconds(client.seconds_ago()) + age));
    }
  }
}

// Takes out the readings that claim to be live.
void Silence(v1::EnvironmentReadModel& model) {
  model.set_state(v1::LIFECYCLE_STATE_UNKNOWN);
  model.mutable_environment()->clear_is_active();
  if (!model.has_cloud_context()) return;
  model.mutable_cloud_context()->clear_status();
  model.mutable_cloud_context()->clear_message();
}

void Silence(const LastWord& word, v1::Explanation& explanation) {
  constexpr Decision kNothingObserved = ResolveState({});
  explanation.set_state(kNothingObserved.state);
  explanation.set_rule(kNothingObserved.rule);
  if (!word.status) {
    explanation.set_reason("no edge publishes this environment");
    explanation.set_advice("run erun-statusd --uplink in the environment");
    return;
  }
  explanation.set_reason(absl::StrCat(
      "its uplink is silent, and was last heard at ",
      absl::FormatTime("%FT%TZ", word.heard_at, absl::UTCTimeZone())));
  explanation.set_advice(
      "check that the environment is up, and read its erun-statusd's log");
  for (v1::Signal& signal : *explanation.mutable_signals()) {
    if (!signal.observed()) continue;
    signal.set_detail("when last published, it was " + signal.value());
    signal.clear_observed();
    signal.clear_value();
    signal.clear_observed_at();
  }
}

}  // namespace

absl::Status Answer(LastWord word, bool preview,
                    v1::EnvironmentReadModel* model) {
  if (absl::Status failure = FailureOf(word); !failure.ok()) return failure;
  if (word.status && word.status->has_read_model()) {
    *model = std::move(*word.status->mutable_read_model());
    if (preview) {
      model->clear_health();
      model->set_state(word.status->preview_explanation().state());
    }
    if (model->has_idle()) Age(word.age, *model->mutable_idle());
  } else {
    model->mutable_environment()->set_type(word.type);
  }
  if (!IsLive(word)) Silence(*model);
  model->set_tenant(word.target.tenant);
  model->mutable_environment()->set_name(word.target.environment);
  return absl::OkStatus();
}

absl::Status Answer(LastWord word, bool preview, v1::Explanation* explanation) {
  if (absl::Status failure = FailureOf(word); !failure.ok()) return failure;
  if (word.status) {
    *explanation =
        std::move(preview ? *word.status->mutable_preview_explanation()
                          : *word.status->mutable_explanation());
  }
  if (!IsLive(word)) Silence(word, *explanation);
  if (word.skew != absl::ZeroDuration()) {
    explanation->add_warnings(absl::StrCat(
        "its edge's clock is ",
        absl::FormatDuration(
            absl::Trunc(absl::AbsDuration(word.skew), absl::Seconds(1))),
        word.skew > absl::ZeroDuration() ? " behind" : " ahead of",
        " the database's, and so are the times that it publishes"));
  }
  explanation->set_tenant(word.target.tenant);
  explanation->set_environment(word.target.environment);
  return absl::OkStatus();
}

}  // namespace erun::status
