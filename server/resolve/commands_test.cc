// What is made of the output of helm, kubectl and aws.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <simdjson.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "erun/status/v1/service.json.h"
#include "server/base/file.h"
#include "server/resolve/cloud.h"
#include "server/resolve/deploy.h"

namespace erun::status {
namespace {

using End = Outcome::End;
using testing::HasSubstr;

std::string TestData(const std::string& name) {
  return ReadOrEmpty("tests/testdata/" + name);
}

// Gives these outcomes in turn, then successes, and notes each command.
struct Script {
  Outcome operator()(const Command& command) const {
    asked.push_back(command.program + " " +
                    absl::StrJoin(command.arguments, " "));
    return asked.size() <= outcomes.size() ? outcomes[asked.size() - 1]
                                           : Outcome();
  }

  std::vector<Outcome> outcomes;
  mutable std::vector<std::string> asked;
};

std::string Describe(const Diagnosis& diagnosis) {
  return absl::StrCat(
      diagnosis.recovery ? v1::Spelling(diagnosis.recovery->action())
                         : v1::Spelling(diagnosis.verdict),
      diagnosis.deploy.helm_read_error().empty() ? "" : " error",
      diagnosis.deploy.cluster_unreachable() ? " unreachable" : "");
}

// What a recorded case must give, by how its name starts. For one of kubectl's,
// helm has found a failed release.
std::string_view Expected(std::string_view tool, std::string_view name) {
  if (tool == "kubectl") {
    return name.starts_with("api-") ? "rollback unreachable" : "rollback";
  }
  const std::pair<std::string_view, std::string_view> kVerdicts[] = {
      {"deployed", "deployed"},
      {"secrets-only-role", "deployed"},
      {"failed", "redeploy"},  // Each is a first install.
      {"uninstalled", "not-installed"},
      {"pending-", "clear_pending_helm"},
      {"missing", "not-installed"},
      {"forbidden", "unknown error"},
      {"unauthorized", "unknown error unreachable"},
      {"unknown-context", "unknown error unreachable"},
      {"api-", "unknown error unreachable"}};
  for (const auto& [start, verdict] : kVerdicts) {
    if (name.starts_with(start)) return verdict;
  }
  return "no verdict is listed";
}

TEST(DeployTest, GivesTheRightVerdictOnEveryRecordedOutput) {
  int cases = 0;
  const std::string index = TestData("helm-outputs/index.tsv");
  for (const std::string_view row :
       absl::StrSplit(index, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> cells = absl::StrSplit(row, '\t');
    const std::vector<std::string> name = absl::StrSplit(cells[0], '/');
    if (name.size() != 2) continue;
    SCOPED_TRACE(row);
    ++cases;
    const std::string stem = "helm-outputs/" + cells[0];
    Outcome outcome = {cells[1] == "0"   ? End::kSucceeded
                       : cells[1] == "1" ? End::kFailed
                                         : End::kTimedOut,
                       TestData(stem + ".stderr") + TestData(stem + ".stdout")};
    const bool helm = name[0] != "kubectl";
    if (helm && outcome.ok() && stem.ends_with(".json")) {
      // We never ask for JSON, so its status is the check on its text twin's.
      simdjson::dom::parser parser;
      const std::string_view status =
          parser.parse(outcome.out)["info"]["status"];
      outcome.out = TestData(stem.substr(0, stem.size() - 4) + "text.stdout");
      EXPECT_THAT(Diagnose({{"acme", "dev"}, "kind"}, Script{{outcome}}).detail,
                  HasSubstr(absl::StrCat(" is ", status)));
    }
    const Script script = {{helm ? outcome : Outcome{.out = "STATUS: failed"},
                            helm ? Outcome() : outcome}};
    const Diagnosis diagnosis = Diagnose({{"acme", "dev"}, "kind"}, script);
    EXPECT_EQ(Describe(diagnosis), Expected(name[0], name[1]));
    EXPECT_EQ(helm ? diagnosis.deploy.helm_status() : diagnosis.deploy.pods(),
              outcome.out);
  }
  EXPECT_EQ(cases, 89);
}

TEST(DeployTest, GivesTheCommandThatFitsTheRelease) {
  const std::pair<std::string, std::string_view> kCases[] = {
      {"failed\nREVISION: 1",
       "redeploy `erun deploy --tenant a --environment b --version VERSION`"},
      {"failed\nREVISION: 12\nNOTES:\nREVISION: 1",
       "rollback `helm rollback a-devops --namespace a-b --kube-context 'k "
       "$x'`"},
      {"uninstalling\nREVISION: 1",
       "clear_pending_helm `helm uninstall a-devops --namespace a-b "
       "--kube-context 'k $x'`"},
      {"pending-install\nREVISION: 1",
       "clear_pending_helm `kubectl delete secret --namespace a-b --context 'k "
       "$x' "
       "--selector 'owner=helm,name=a-devops,status=pending-install'`"}};
  for (const auto& [status, want] : kCases) {
    const Diagnosis got =
        Diagnose({{"a", "b"}, "k $x"}, Script{{{.out = "STATUS: " + status}}});
    EXPECT_EQ(Describe(got) + got.detail.substr(got.detail.find(" `")), want);
  }
}

TEST(DeployTest, ReadsTheDescriptionOfEitherHelm) {
  const auto output = [](const std::string& name) {
    return Outcome{.out = TestData("helm-outputs/" + name + ".text.stdout")};
  };
  const Script four = {{output("helm4/failed")}};
  EXPECT_EQ(Diagnose({{"a", "b"}, "k"}, four).description,
            "Release \"failed\" failed: resource Deployment/demo4/failed not "
            "ready. status: InProgress, message: Replicas: 0/1\n"
            "context deadline exceeded");
  EXPECT_EQ(four.asked.size(), 2);

  const Script three = {{output("helm3/failed-not-found"),
                         {},
                         output("helm3/failed-not-found-show-desc")}};
  EXPECT_EQ(Diagnose({{"a", "b"}, "k"}, three).description,
            "Release \"failed-not-found\" failed: 1 error occurred:\n"
            "\t* namespaces \"absent\" not found");
  EXPECT_THAT(three.asked.back(), testing::EndsWith(" --show-desc"));
}

TEST(DeployTest, AsksOnlyWhatItMay) {
  const auto asked = [](const DeployQuery& query, const Script& script) {
    const std::string verdict = Describe(Diagnose(query, script));
    return absl::StrJoin(script.asked, "; ") + " => " + verdict;
  };
  const Outcome deployed = {.out = "STATUS: deployed"};
  EXPECT_EQ(asked({{"Ac_me", "--Dev."}, "k"}, {{deployed}}),
            "helm status Ac_me-devops --namespace ac-me-dev --kube-context k; "
            "kubectl --context k --namespace ac-me-dev get pods -o wide => "
            "deployed");
  EXPECT_THAT(asked({{std::string(62, 'a'), "b"}, "k"}, {}),
              HasSubstr("--namespace " + std::string(62, 'a') + " "));
  for (const DeployQuery& query : {DeployQuery{{"a", "b"}, ""},
                                   {{"a", "b"}, "--debug"},
                                   {{"-a", "b"}, "k"}}) {
    EXPECT_EQ(asked(query, {}), " => unknown error unreachable");
  }
  EXPECT_THAT(asked({{"a", "b"}, "k"}, {{{End::kNotInstalled}}}),
              HasSubstr("=> unknown error unreachable"));
  EXPECT_THAT(asked({{"a", "b"}, "k"}, {{deployed, {End::kTimedOut}}}),
              HasSubstr("=> deployed unreachable"));
  EXPECT_THAT(asked({{"a", "local"}, "k"}, {{{.out = "x\ny"}, {.out = "y"}}}),
              HasSubstr("--kube-context y"));
  EXPECT_THAT(asked({{"a", "local"}, "k"}, {{{.out = "x\nk"}}}),
              HasSubstr("-o=name; helm status a-devops --namespace a-local "
                        "--kube-context k"));
}

TEST(DeployTest, ReadsTheAgentsCredentials) {
  const auto pod = [](std::string_view container, std::string_view variable) {
    return Outcome{
        .out = absl::StrFormat(R"({"spec":{"template":{"spec":{"containers":[)"
                               R"({"name":"%s","env":[{"name":"%s"}]}]}}}})",
                               container, variable)};
  };
  const std::pair<Outcome, std::string_view> kCases[] = {
      {pod("erun-devops", "ANTHROPIC_BASE_URL"), "configured: "},
      {pod("erun-devops", "OTHER"), "missing: "},
      {pod("dind", "ANTHROPIC_BASE_URL"),
       R"(unknown: the runtime deployment "a-devops" declares no "erun-devops" container)"},
      {{End::kFailed, "",
        "first\nE1225 17:07:22.123456   42 memcache.go:265] "
        R"("Unhandled Error" err="no \"list\"")",
        "exit status 1"},
       R"(unknown: read the runtime pod template: exit status 1: no "list")"}};
  for (const auto& [outcome, want] : kCases) {
    const v1::AgentCredentials got =
        Diagnose({{"a", "b"}, "k", "https://gateway.test"},
                 Script{{{.out = "STATUS: deployed"}, {}, outcome}})
            .deploy.agent_credentials();
    EXPECT_EQ(absl::StrCat(v1::Spelling(got.state()), ": ", got.read_error()),
              want);
  }
}

TEST(CloudTest, ReadsPowerAndNeverGuessesIt) {
  const InstanceQuery usual = {"i-1", "eu-west-2", "alias", ""};
  const struct {
    InstanceQuery query;
    Outcome power;
    std::string_view want;  // Status, message, and the commands run.
  } kCases[] = {
      {usual, {.out = "i-0\tstopped\ni-1\tRunning"}, "running||2"},
      {usual, {.out = "i-1 pending"}, "pending||2"},
      {usual, {.out = "i-1 stopping"}, "stopped||2"},
      {usual,
       {.out = "i-1 terminated"},
       "unknown|AWS instance state: terminated|2"},
      {usual, {.out = "i-1"}, "unknown|instance not found in AWS|2"},
      {usual, {End::kFailed, "", "expired"}, "unknown|expired|1"},
      {usual, {End::kNotInstalled}, "unknown|aws CLI is not installed|1"},
      {{"i-1,*", "r", "alias", ""},
       {},
       R"(unknown|"i-1,*" is not an EC2 instance id|0)"},
      {{"i-1", "--debug", "alias", ""},
       {},
       R"(unknown|"--debug" is not an AWS region|0)"},
      {{"i-1", "r", "alias"},
       {},
       R"(unknown|no AWS cloud provider has the alias "alias"|0)"},
  };
  for (const auto& [query, power, want] : kCases) {
    const Script script = {{power, {.out = "True"}}};
    const v1::CloudContext got = ReadInstance(query, script);
    EXPECT_EQ(absl::StrCat(got.status(), "|", got.message(), "|",
                           script.asked.size()),
              want);
    EXPECT_EQ(got.stop_protection(), script.asked.size() == 2);
  }
}

TEST(CloudTest, BlamesTheCredentialsOnlyWhenTheyWereRefused) {
  const std::pair<const char*, std::string_view> kCases[] = {
      {R"(Could not connect to the endpoint URL: "https://sts.test/")",
       "unknown"},
      {R"(Read timeout on endpoint URL: "https://sts.test/")", "unknown"},
      {R"(Failed to connect to proxy URL: "http://127.0.0.1:1")", "unknown"},
      {"SSL validation failed for https://sts.test/ certificate has expired",
       "unknown"},
      {"An error occurred (404) when calling the operation: Not Found",
       "unknown"},
      {"An error occurred (ServiceUnavailable) when calling", "unknown"},
      {"An error occurred (SignatureDoesNotMatch): Signature expired",
       "unknown"},
      {"Error when retrieving credentials from custom-process:", "unknown"},
      {"The config profile (proxy) could not be found", "not_configured"},
      {"Partial credentials found in config-file, missing: x",
       "not_configured"},
      {R"(The source_profile "b" referenced in the profile "a" does not exist.)",
       "not_configured"},
      {"An error occurred (InvalidClientTokenId) when calling", "expired"},
      {"An error occurred (SignatureDoesNotMatch) when calling", "expired"},
      {"Error loading SSO Token: Token for s does not exist", "expired"},
      {"Error when retrieving token from sso: Token has expired and refresh "
       "failed",
       "expired"}};
  for (const auto& [error, want] : kCases) {
    const v1::CloudProvider got =
        CheckAwsProfile("a", Script{{{End::kFailed, "", error}}});
    EXPECT_EQ(v1::Spelling(got.status()), want) << error;
  }
}

}  // namespace
}  // namespace erun::status
