// What follows from erun's files alone.

#include "server/resolve/config.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/base/errors.h"
#include "server/resolve/listing.h"
#include "server/resolve/root_config.h"
#include "server/resolve/sizing.h"
#include "server/resolve/summary.h"
#include "server/resolve/target.h"

namespace erun::status {
namespace {

using google::protobuf::TextFormat;
using testing::HasSubstr;

// Files by folder: the root's is "". Each is a text proto, or kBroken.
using Files = std::map<std::string, std::string>;
constexpr char kBroken[] = "broken";

template <typename Message>
Message Proto(std::string_view text) {
  Message message;
  EXPECT_TRUE(TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

template <typename Message>
void ExpectProto(const Message& got, std::string_view want) {
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equivalent(
      got, Proto<Message>(want)))
      << got.ShortDebugString() << "\nis not\n"
      << want;
}

template <typename Content>
ConfigFile<Content> File(const std::string& folder, std::string_view text) {
  if (text == kBroken) return {folder + "/config", absl::DataLossError("bad")};
  return {folder + "/config", absl::OkStatus(), Proto<Content>(text)};
}

Config Load(const Files& files, Surroundings surroundings = {}) {
  Config config;
  config.root.status = absl::NotFoundError("not initialized");
  for (const auto& [folder, text] : files) {
    const std::vector<std::string> names = absl::StrSplit(folder, '/');
    if (folder.empty()) {
      config.root = File<stored::Root>(folder, text);
    } else if (names.size() == 1) {
      config.tenants[folder].file = File<stored::Tenant>(folder, text);
    } else {
      const Target target = {names[0], names[1]};
      config.tenants.try_emplace(names[0], File<stored::Tenant>(names[0], ""));
      config.environments[target] = {target,
                                     File<stored::Environment>(folder, text)};
    }
  }
  surroundings.find_zone = [](std::string_view) { return absl::UTCTimeZone(); };
  surroundings.check_folder = [](const std::string& path) {
    return path == "/srv" ? "" : "no folder";
  };
  Resolve(surroundings, config);
  return config;
}

std::string Claim(int port) {
  return absl::StrCat("local_port_range_start: ", port);
}

TEST(PortsTest, SharesOutBlocksAndBlamesOnlyABadClaim) {
  const std::pair<Files, std::string_view> kCases[] = {
      {{{"b/a", ""}, {"a/z", ""}, {"a/b", ""}}, "17000 17100 17200 "},
      {{{"a/a", ""}, {"a/b", ""}, {"b/a", Claim(17000)}}, "17100 17200 17000 "},
      {{{"a/a", "name: 'z'"}, {"a/b", ""}}, "17100 17000 "},
      {{{"a/a", kBroken}, {"a/b", ""}}, "a/a/config: bad 17100 "},
      {{{"a/a", Claim(65400)}}, "65400 "},
      {{{"a/a", Claim(17000)}, {"a/b", Claim(17000)}}, "17000 17000 "},
      {{{"a/a", Claim(16900)}, {"a/b", ""}},
       "a/a/config: localportrangestart: local port range start 16900 for a/a "
       "is below 17000 17100 "},
      {{{"a/a", Claim(17050)}},
       "a/a/config: localportrangestart: local port range start 17050 for a/a "
       "is not aligned to 100-port boundaries from 17000 "},
      {{{"a/a", Claim(65500)}},
       "a/a/config: localportrangestart: local port range exceeds maximum TCP "
       "port for environment index 485 "},
  };
  for (const auto& [files, want] : kCases) {
    std::string got;
    const Config config = Load(files);
    for (const auto& [target, environment] : config.environments) {
      if (target == ImplicitTarget()) continue;
      const int64_t start = environment.summary.local_ports().range_start();
      absl::StrAppend(&got,
                      environment.error.ok() ? absl::StrCat(start)
                                             : environment.error.message(),
                      " ");
    }
    EXPECT_EQ(got, want);
  }
  EXPECT_THAT(
      ConfigProblems(Load({{"a/a", Claim(17000)}, {"b/b", Claim(17000)}}), {}),
      testing::Contains(HasSubstr("claimed by both a/a and b/b")).Times(2));
}

TEST(PortsTest, APodIsToldItsBlock) {
  const auto ports = [](int64_t mcp, int64_t ssh) {
    return Load({{"a/a", "sshd {local_port: 2222}"}},
                {.pod = {"a", "a"}, .pod_mcp_port = mcp, .pod_ssh_port = ssh})
        .Find({"a", "a"})
        ->summary.local_ports();
  };
  ExpectProto(ports(17300, 0),
              "range_start: 17300 range_end: 17399 mcp: 17300 api: 17333 "
              "ssh: 2222 contribute_app: 17350");
  EXPECT_EQ(ports(17300, 22).ssh(), 22);
  EXPECT_EQ(ports(8080, 22).mcp(), 17000);
}

TEST(SummaryTest, AnnotatesVersions) {
  constexpr char kUnknown[] = "runtime_version_line {undetermined: true}";
  const struct {
    std::string_view recorded, running, chart, want;
  } kCases[] = {
      {"", "", "", kUnknown},
      {"", "r.test/acme-devops", "", kUnknown},
      {"", "1.0.50/acme-devops:1", "", kUnknown},
      {"", "10.0.0.1/acme-devops:1", "",
       "runtime_version_line {line: 'acme' image: '10.0.0.1/acme-devops'}"},
      {"acme-devops:2", "r.test:5000/acme-devops@sha256:ab", "oci://r:1/chart",
       "runtime_version_line {line: 'acme' image: 'r.test:5000/acme-devops'}"},
      {"r/acme-devops:1", "erun-devops:1", "",
       "runtime_version_line {line: 'erun' image: 'erun-devops' disagrees: "
       "true}"
       "erun_version {version: '1' same_as_runtime_version: true}"
       "runtime_image_line_mismatch {recorded_line: 'acme' observed_line: "
       "'erun'}"},
      {"", "", "oci://r/chart: 2.1 ",
       "runtime_version_line {undetermined: true} erun_version {version: "
       "'2.1'}"},
  };
  for (const auto& [recorded, running, chart, want] : kCases) {
    auto environment = Proto<stored::Environment>("runtime_version: ' 1 '");
    environment.set_runtime_image(recorded);
    environment.set_runtime_running_image(running);
    environment.set_runtime_chart(chart);
    ExpectProto(
        Summarize(
            environment,
            Proto<stored::Tenant>("name: 'acme' default_environment: 'x'"), {}),
        absl::StrCat("api_url: 'http://127.0.0.1:17033' "
                     "runtime_version: '1' ",
                     want));
  }
}

TEST(ManagedTest, FollowsTheFirstRuleThatApplies) {
  constexpr char kRoot[] =
      "cloud_contexts {name: 'n' kubernetes_context: ' k ' "
      "cloud_provider_alias: 'p' status: 'running'}";
  const struct {
    std::string root, environment;
    bool managed, has_context;
  } kCases[] = {
      {kRoot, "type: 'host' managed_cloud: true", true, false},
      {kRoot, "type: 'local-agent' kubernetes_context: 'k'", false, true},
      {kRoot, "snapshot: true kubernetes_context: 'k'", false, true},
      {kRoot, "type: 'runtime' kubernetes_context: 'other'", false, false},
      {kRoot, "type: 'runtime'", false, false},
      {kRoot, "type: 'runtime' kubernetes_context: 'k'", true, true},
      {kRoot, "remote: true kubernetes_context: 'n' cloud_provider_alias: 'p'",
       true, true},
      {kRoot, "remote: true kubernetes_context: 'k' cloud_provider_alias: 'q'",
       false, true},
      {kBroken, "remote: true kubernetes_context: 'k'", false, false},
      {kBroken, "remote: true cloud_provider_alias: 'p'", true, false},
  };
  for (const auto& [root, text, managed, has_context] : kCases) {
    const Config config = Load({{"", root}, {"a/a", text}});
    const Environment& environment = *config.Find({"a", "a"});
    EXPECT_EQ(environment.managed, managed) << text;
    ASSERT_EQ(environment.cloud_context != nullptr, has_context) << text;
    if (has_context) {
      EXPECT_EQ(environment.cloud_context->status(), "");
    }
  }
}

TEST(TargetTest, TakesWhatIsAskedThenBoundThenDefaultThenImplicit) {
  const Files usual = {{"", "default_tenant: 'a'"},
                       {"a", "default_environment: 'dev'"},
                       {"a/dev", ""},
                       {"b", "default_environment: 'prod'"},
                       {"c", ""},
                       {"d", kBroken}};
  const struct {
    Files files;
    TargetRequest request;
    std::string_view want;
    std::string project;
  } kCases[] = {
      {{}, {}, "local/host"},
      {usual, {}, "a/dev"},
      {usual, {}, "b/prod", "/git/b"},
      {usual, {}, "a/dev", "/git/unknown"},
      {usual, {{"", "x"}}, "a/x"},
      {usual, {{"b", ""}}, "b/prod"},
      {usual, {{"", "host"}}, "local/host"},
      {usual, {{}, {"b", "x"}}, "b/x"},
      {usual,
       {{"c", ""}},
       "NOT_FOUND default environment is not configured for c"},
      {usual, {{"e", ""}}, "NOT_FOUND no such tenant exists: e"},
      {usual, {{"d", ""}}, "INVALID_CONFIG"},
      {usual,
       {{"d", ""}, {"a", ""}},
       "NOT_FOUND no such environment exists here"},
      {usual, {{"a", "dev"}, {}, true}, "a/dev"},
      {usual,
       {{"b", ""}, {}, true},
       "TARGET_MISMATCH this MCP server serves a/dev"},
      {{{"", kBroken}}, {}, "INVALID_CONFIG"},
      {{{"", kBroken}}, {{"a", "dev"}}, "a/dev"},
  };
  for (const auto& [files, request, want, project] : kCases) {
    const Config config = Load(files, {.project_root = project});
    const absl::StatusOr<Target> got = ResolveTarget(request, &config);
    EXPECT_THAT(got.ok() ? got->tenant + "/" + got->environment
                         : absl::StrCat(KindOf(got.status()).name, " ",
                                        got.status().message()),
                testing::StartsWith(want));
  }
}

TEST(TargetTest, TheEffectiveEnvironmentIsOneThatErunCouldOpen) {
  const std::pair<std::string, std::string_view> kCases[] = {
      {"type: 'host' repo_path: '/srv/x/../'", ""},
      {"type: 'runtime' kubernetes_context: 'k'", ""},
      {"type: 'remote-agent' kubernetes_context: 'k' repo_path: '/far'", ""},
      {"type: 'host'", "repo path is not configured"},
      {"type: 'runtime' mount_source: true repo_url: 'u'",
       "repo path is not configured"},
      {"type: 'local-agent' repo_path: '/far'", "no folder"},
      {"type: 'local-agent' repo_path: '/srv'",
       "kubernetes context is not configured: a/dev"},
  };
  for (const auto& [text, error] : kCases) {
    const Config config = Load({{"", "default_tenant: 'a'"},
                                {"a", "default_environment: 'dev'"},
                                {"a/dev", text},
                                {"a/other", text}});
    EXPECT_EQ(config.current_directory.effective_error(), error);
    EXPECT_EQ(config.current_directory.has_effective(), error.empty());
    EXPECT_EQ(config.Find({"a", "dev"})->summary.is_effective(), error.empty());
    EXPECT_FALSE(config.Find({"a", "other"})->summary.is_effective());
  }
}

TEST(RootConfigTest, FindsOrphansAmongWhatIsVisible) {
  const Config config = Load(
      {{"",
        "cloud_providers {alias: 'ok'} cloud_providers {alias: ' ok '} "
        "cloud_contexts {name: 'n' region: 'r' cloud_provider_alias: 'gone'} "
        "cloud_contexts {}"},
       {"a", "cloud_provider_aliases: ['ok', 'x+y+1@AWS']"},
       {"a/a",
        "kubernetes_context: 'erun-001-111122223333-eu-west-2' managed_cloud: "
        "true"},
       {"a/b", "kubernetes_context: 'kind'"},
       {"b", "primary_cloud_provider_alias: 'gone'"}});
  const std::string of_a = R"(
      orphaned_aliases {alias: 'x+y+1@AWS' username: 'x+y' account_id: '1'
                        provider: 'aws' parsed: true referenced_by_tenants: 'a'}
      orphaned_cloud_contexts {
        kubernetes_context: 'erun-001-111122223333-eu-west-2'
        account_id: '111122223333' region: 'eu-west-2'
        referenced_by_envs {tenant: 'a' environment: 'a'}}
      config_path: '/config' config_status: CONFIG_STATUS_OK
      configured_provider_count: 1 cloud_context_count: 2 tenant_count: 2)";
  ExpectProto(InspectRootConfig(config, {"a"}), of_a);
  ExpectProto(InspectRootConfig(config, {}),
              "orphaned_aliases {alias: 'gone' referenced_by_tenants: 'b' "
              "referenced_by_cloud_contexts {name: 'n' region: 'r'}}" +
                  of_a);
  ExpectProto(InspectRootConfig(Load({{"a", ""}}), {}),
              "config_status: CONFIG_STATUS_MISSING "
              "config_error: 'not initialized'");
  ExpectProto(InspectRootConfig(Load({{"", kBroken}, {"a", ""}}), {}),
              "config_path: '/config' config_status: CONFIG_STATUS_CORRUPTED "
              "config_error: 'bad'");
}

// Gives one verdict on a pod of 8 GiB and 4 cores.
std::string Advice(int verdict, std::string_view seen, int minutes = 1440,
                   int samples = 120, std::string_view quota = "") {
  auto history = Proto<stored::UsageHistory>(absl::StrCat(
      seen, " first_observed_at {} last_observed_at {seconds: ", minutes * 60,
      "}"));
  while (history.samples_size() < samples) {
    history.add_samples()->mutable_cpu()->set_quota_cores(4);
    history.mutable_samples()->rbegin()->mutable_memory()->set_limit_bytes(
        8LL << 30);
  }
  const v1::SizingVerdict got = ResolveSizing(history, quota).verdicts(verdict);
  return absl::StrCat(v1::SizingAction_Name(got.action()).substr(14), " ",
                      got.current(), ">", got.suggested(), " ", got.reason());
}

TEST(SizingTest, AdvisesOnMemory) {
  const auto peak = [](int64_t mebibytes) {
    return absl::StrCat("observed_peak_memory_bytes: ", mebibytes << 20);
  };
  const std::pair<std::string, std::string_view> kCases[] = {
      {Advice(0, "samples {}", 0, 0),
       "INSUFFICIENT_EVIDENCE > memory.max reports no limit, so there is "
       "nothing to size against"},
      {Advice(0, "observed_oom_kills: 2"),
       "RAISE 8192Mi>12288Mi 2 oom kill(s) at 8192Mi"},
      {Advice(0, "observed_oom_kills: 2", 1, 1, "30Gi"),
       "RAISE 8192Mi>10240Mi 2 oom kill(s) at 8192Mi; bounded by the 30Gi "
       "namespace quota less the dind sidecar's 20Gi"},
      {Advice(0, peak(6964), 1, 1, "20Gi"),
       "RAISE 8192Mi>10496Mi peak 6964Mi of 8192Mi (85%) is within the raise "
       "margin"},
      {Advice(0, peak(6963)),
       "HOLD 8192Mi> peak 6963Mi of 8192Mi (85%) leaves no room to shrink at "
       "1.5x headroom"},
      {Advice(0, peak(1024), 1439),
       "INSUFFICIENT_EVIDENCE 8192Mi> peak 1024Mi of 8192Mi (12%), but only "
       "23h59m observed of the 24h0m a shrink needs"},
      {Advice(0, peak(1024), 1440, 119),
       "INSUFFICIENT_EVIDENCE 8192Mi> peak 1024Mi of 8192Mi (12%), but only "
       "119 samples retained of the 120 a shrink needs"},
      {Advice(0, peak(1025)),
       "LOWER 8192Mi>1792Mi peak 1025Mi of 8192Mi (13%), no oom kills, keeping "
       "1.5x headroom"},
  };
  for (const auto& [got, want] : kCases) EXPECT_EQ(got, want);
}

TEST(SizingTest, AdvisesOnCpu) {
  const auto load = [](int periods, int throttled, int milli) {
    return absl::StrCat("observed_periods: ", periods,
                        " observed_throttled_periods: ", throttled,
                        " observed_peak_cpu_milli: ", milli);
  };
  const std::pair<std::string, std::string_view> kCases[] = {
      {Advice(1, "samples {}", 0, 0),
       "INSUFFICIENT_EVIDENCE > cpu.max reports no quota, so there is nothing "
       "to size against"},
      {Advice(1, load(10000, 500, 0), 1),
       "RAISE 4>6 5.00% of scheduling periods throttled (500 of 10000)"},
      {Advice(1, "", 59),
       "INSUFFICIENT_EVIDENCE 4> n/a of scheduling periods throttled (0 of 0), "
       "but only 59m observed of the 24h0m a shrink needs"},
      {Advice(1, load(9999, 999, 0)),
       "INSUFFICIENT_EVIDENCE 4> only 9999 scheduling periods observed, too "
       "few to read a throttle ratio from"},
      {Advice(1, load(10000, 499, 0)),
       "HOLD 4> 4.99% of scheduling periods throttled (499 of 10000), "
       "tolerable but not unused"},
      {Advice(1, load(10000, 0, 0)),
       "INSUFFICIENT_EVIDENCE 4> no cpu rate observed between samples"},
      {Advice(1, load(10000, 0, 1501)),
       "HOLD 4> busiest interval 1.501 of 4, 0.00% of scheduling periods "
       "throttled (0 of 10000)"},
      {Advice(1, load(10000, 0, 1500)),
       "LOWER 4>3 busiest interval 1.5 of 4, 0.00% of scheduling periods "
       "throttled (0 of 10000), keeping 2x headroom"},
  };
  for (const auto& [got, want] : kCases) EXPECT_EQ(got, want);
}

}  // namespace
}  // namespace erun::status
