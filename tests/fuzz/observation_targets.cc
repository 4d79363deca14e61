// What the edge observes: erun's files, idle policies and helm's output.

#include <simdjson.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "erun/status/v1/service.json.h"
#include "proto/runtime/decoder.h"
#include "server/base/attempt.h"
#include "server/base/text.h"
#include "server/base/utf8.h"
#include "server/home/lease.h"
#include "server/home/session_record.h"
#include "server/observe/config_files.h"
#include "server/observe/yaml.h"
#include "server/resolve/duration.h"
#include "server/resolve/listing.h"
#include "server/resolve/root_config.h"
#include "server/resolve/sizing.h"
#include "server/resolve/summary.h"
#include "server/resolve/verdict.h"
#include "tests/fuzz/targets.h"

namespace erun::status::fuzz {
namespace {

// Each `$TOKEN` becomes a line that holds this, so that no mutation can copy
// it to where it would rightly be served.
constexpr std::string_view kSecret = "K10c0ffee5ec2e7";
constexpr absl::Time kMidnight = absl::FromUnixSeconds(20'000 * 86'400);

// gRPC would refuse to send text that is not UTF-8.
void CheckServable(const google::protobuf::Message& message) {
  const std::string wire = message.SerializeAsString();
  CHECK(std::unique_ptr<google::protobuf::Message>(message.New())
            ->ParseFromString(wire));
  CHECK(!absl::StrContains(wire, kSecret)) << message.DebugString();
}

template <typename Content>
void Load(std::string_view text, ConfigFile<Content>& file) {
  file.path = "/config.yaml";
  file.status = DecodeYaml(text, &file.content, &file.warnings);
  for (std::string& warning : file.warnings) warning = file.Located(warning);
  if (file.status.ok()) return;
  file.content.Clear();
  file.status = absl::DataLossError(ValidUtf8(file.status.message()));
}

void CheckEnvironment(const Config& config, const Environment& environment,
                      const Activity& activity) {
  v1::IdleStatus idle;
  ResolveIdle(environment.policy, environment.managed, activity, {}, kMidnight,
              &idle);
  CHECK_EQ(idle.markers_size(), 8);
  CHECK_EQ(idle.stop_eligible(), idle.stop_blocked_reason().empty());
  for (const v1::IdleMarker& marker : idle.markers()) {
    CHECK_GE(marker.seconds_remaining(), 0);
  }
  v1::IdleStatus again;
  CHECK_OK(json::Decode(json::Encode(idle), &again));
  v1::Explanation explanation;
  Explain(config, {environment, idle, nullptr, nullptr, false, kMidnight},
          &explanation);
  CHECK_EQ(explanation.state() == v1::LIFECYCLE_STATE_UNKNOWN,
           environment.managed);
  CheckServable(explanation);
}

// Resolves a home of two environments, in which `name` has this text.
void CheckHome(std::string_view name, std::string_view text) {
  const auto of = [&](std::string_view file, std::string_view otherwise) {
    return name == file ? text : otherwise;
  };
  Config config;
  Load(of("root", ""), config.root);
  Load(of("tenant", ""), config.tenants["acme"].file);
  for (const Target& target : {Target{"acme", "dev"}, Target{"acme", "prod"}}) {
    Environment& environment = config.environments[target];
    environment.target = target;
    constexpr std::string_view kUsual = "{type: runtime, kubernetescontext: c}";
    Load(target.environment == "dev" ? of("environment", kUsual) : kUsual,
         environment.file);
  }
  ConfigFile<stored::Project> project;
  Load(of("project", ""), project);
  Activity activity;
  if (v1::ActivitySnapshot read; json::Decode(of("activity", ""), &read).ok()) {
    activity.sources.fill({read});
  }
  Resolve({.find_zone = FindZone,
           .check_folder = [](const std::string&) { return ""; }},
          config);

  // Only its tenant's file can break an environment whose own is sound.
  CHECK(config.Find({"acme", "prod"})->error.ok() || name == "tenant");
  for (const auto& [target, environment] : config.environments) {
    if (environment.error.ok()) CheckEnvironment(config, environment, activity);
  }
  for (const std::string& problem : ConfigProblems(config, {})) {
    CHECK(absl::StrContains(problem, "/config.yaml")) << problem;
    CHECK(!absl::StrContains(problem, kSecret)) << problem;
  }
  CheckServable(InspectRootConfig(config, {}));
  v1::ListResult listing;
  ResolveListing(
      config, {}, of("ssh", ""),
      [&](const Environment& environment, v1::ListTenantResult& tenant) {
        v1::ListEnvironmentResult* entry = tenant.add_environments();
        *entry = environment.summary;
        InheritRegistries(project.content, *entry);
        CHECK(!entry->container_registries().empty());
      },
      &listing);
  CheckServable(listing);
}

// What a record's parser accepts is written back as JSON that reads the same.
template <typename Parse, typename Write>
void CheckRecord(std::string_view text, Parse parse, Write write) {
  const auto record = Attempt([&] { return parse(text); });
  if (!record.ok()) return;
  const std::string written = std::invoke(write, *record);
  CHECK(simdjson::validate_utf8(written));
  CHECK_EQ(std::invoke(write, parse(written)), written);
}

v1::IdleMarker HoursAt(const IdlePolicy& policy, int64_t second) {
  v1::IdleStatus idle;
  ResolveIdle(policy, true, {}, {}, kMidnight + absl::Seconds(second), &idle);
  return idle.markers(0);
}

}  // namespace

void Files(std::string_view input) {
  if (absl::StrContains(input, kSecret)) return;
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(input, absl::MaxSplits('\n', 1));
  const auto [name, text] = parts;
  if (name == "lease") {
    CheckRecord(text, Lease::Parse, &Lease::Json);
  } else if (name == "session") {
    CheckRecord(
        text,
        [](std::string_view json) {
          return SessionRecord::ParseErunFile("s1", json);
        },
        &SessionRecord::ErunFile);
    CheckRecord(text, SessionRecord::ParseOurFile, &SessionRecord::OurFile);
  } else if (name == "usage") {
    stored::UsageHistory history;
    if (!json::Decode(text, &history).ok() || history.samples().empty()) return;
    const v1::Sizing sizing =
        ResolveSizing(history, history.samples(0).memory().unavailable());
    CHECK_EQ(sizing.verdicts_size(), 2);
    CheckServable(sizing);
  } else if (name == "root") {
    CheckHome(
        name,
        absl::StrReplaceAll(
            text, {{"$TOKEN", absl::StrCat(" admintoken: ", kSecret, "\n")}}));
  } else {
    CheckHome(name, text);
  }
}

void Policy(std::string_view input) {
  const std::string text = ValidUtf8(input);
  std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  lines.resize(3);
  if (const auto duration = ParseGoDuration(lines[0])) {
    CHECK(ParseGoDuration(absl::FormatDuration(*duration)) == duration);
  }
  v1::IdleConfig config;
  config.set_timeout(lines[0]);
  config.set_working_hours(lines[1]);
  const absl::StatusOr<IdlePolicy> policy = ResolveIdlePolicy(
      config, [](std::string_view) { return absl::UTCTimeZone(); });
  if (!policy.ok()) {
    CHECK(policy.status().message().starts_with("idle."));
    CHECK(simdjson::validate_utf8(policy.status().message()));
    return;
  }
  CHECK_GT(policy->timeout, absl::ZeroDuration());
  v1::IdlePolicy again;
  CHECK_OK(json::Decode(json::Encode(policy->message), &again));
  CHECK_EQ(again.timeout().seconds(), absl::ToInt64Seconds(policy->timeout));

  // The countdown ends exactly when the working hours do.
  int32_t second = 0;
  if (!absl::SimpleAtoi(lines[2], &second)) second = 0;
  CHECK(!HoursAt(*policy, policy->start_minute * 60).idle());
  const v1::IdleMarker marker = HoursAt(*policy, second);
  const int64_t left = marker.seconds_remaining();
  CHECK_EQ(marker.idle(), left == 0);
  if (marker.idle()) return;
  CHECK_EQ(HoursAt(*policy, second + left - 1).seconds_remaining(), 1);
  const bool all_day = policy->end_minute - policy->start_minute == 24 * 60;
  CHECK_NE(HoursAt(*policy, second + left).idle(), all_day);
}

void Helm(std::string_view input) {
  if (absl::StrContains(input, kSecret)) return;  // Output is served as it is.
  const std::vector<std::string_view> outputs =
      absl::StrSplit(input, "\n===\n");
  size_t next = 0;
  std::string notes;
  const auto run = [&](const Command& command) {
    std::string_view output = outputs[next++ % outputs.size()];
    Outcome outcome;
    if (!output.empty()) {
      outcome.end = static_cast<Outcome::End>((output[0] & 0xf) % 5);
      output.remove_prefix(1);
    }
    if (!outcome.ok()) outcome.failure = "exit status 1";
    (outcome.ok() || command.merge_streams ? outcome.out : outcome.err) =
        ValidUtf8(Trim(output));
    if (command.program == "helm") outcome.out += notes;
    return outcome;
  };
  const DeployQuery query = {{"acme", "dev"}, "kind", "https://gateway.test"};
  const Diagnosis diagnosis = Diagnose(query, run);
  CheckServable(diagnosis.deploy);
  CHECK_EQ(diagnosis.verdict == v1::DEPLOY_VERDICT_UNKNOWN,
           !diagnosis.deploy.helm_read_error().empty());
  CHECK_EQ(diagnosis.verdict == v1::DEPLOY_VERDICT_NEEDS_RECOVERY,
           diagnosis.recovery.has_value());
  if (diagnosis.recovery || diagnosis.verdict == v1::DEPLOY_VERDICT_DEPLOYED) {
    next = 0;
    notes = "\nNOTES:\nSTATUS: pending-upgrade\nrelease: not found";
    CHECK_EQ(Diagnose(query, run).detail, diagnosis.detail);
  }

  // kubectl's contexts, and aws, from the same bytes.
  next = 0;
  CHECK(IsPlainArgument(ResolveLocalContext("kind", run)));
  next = 0;
  const v1::CloudContext power =
      ReadInstance({"i-0a", "eu-west-2", "alias", ""}, run);
  CheckServable(power);
  CHECK_EQ(power.status() == "unknown", !power.message().empty());
}

}  // namespace erun::status::fuzz
