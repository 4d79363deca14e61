#include "server/service/hosted/survey_cache.h"

#include <functional>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"

namespace erun::status {
namespace {

class SurveyCacheTest : public testing::Test {
 protected:
  SurveyCacheTest() {
    cache_.SetListening(true);
    Get();
  }

  // Returns what was read from the database, and what was answered.
  std::string Get() {
    read_ = "nothing";
    const SurveyCache::Glances glances = cache_.Get("acme", now_);
    std::string names = glances.ok() ? "" : "failure";
    for (const Glance& glance : glances.value_or(std::vector<Glance>())) {
      names += glance.environment.name();
    }
    return absl::StrCat("read ", read_, ", gave ", names);
  }

  SurveyCache::Glances Read(const SurveyCache::Names& names) {
    read_ = names ? absl::StrJoin(*names, "") : "all";
    if (down_) return absl::UnavailableError("down");
    std::vector<Glance> glances;
    for (const std::string& name : stored_) {
      if (names && !names->contains(name)) continue;
      glances.emplace_back().environment.set_name(name);
    }
    if (during_read_) std::exchange(during_read_, nullptr)();
    return glances;
  }

  std::set<std::string> stored_ = {"a", "b"};
  bool down_ = false;
  std::function<void()> during_read_;
  std::string read_;
  absl::Time now_ = absl::UnixEpoch();
  SurveyCache cache_{[this](auto&, auto& names) { return Read(names); }};
};

TEST_F(SurveyCacheTest, ReadsOnlyWhatChanged) {
  EXPECT_FALSE(cache_.Changed({"globex", "a"}));
  EXPECT_EQ(Get(), "read nothing, gave ab");
  stored_ = {"b", "c"};
  EXPECT_TRUE(cache_.Changed({"acme", "a"}));
  EXPECT_TRUE(cache_.Changed({"acme", "c"}));
  EXPECT_EQ(Get(), "read ac, gave bc");
}

TEST_F(SurveyCacheTest, KeepsAChangeThatCameDuringARead) {
  cache_.Changed({"acme", "a"});
  during_read_ = [this] {
    stored_.erase("a");
    cache_.Changed({"acme", "a"});
  };
  EXPECT_EQ(Get(), "read a, gave ab");
  EXPECT_EQ(Get(), "read a, gave b");
}

TEST_F(SurveyCacheTest, TrustsNothingWhileItCannotHear) {
  cache_.SetListening(false);
  EXPECT_EQ(Get(), "read all, gave ab");
  EXPECT_EQ(Get(), "read all, gave ab");
  cache_.SetListening(true);
  EXPECT_EQ(Get(), "read all, gave ab");
  EXPECT_EQ(Get(), "read nothing, gave ab");
}

TEST_F(SurveyCacheTest, LosesNoChangeToAFailedRead) {
  stored_.erase("a");
  cache_.Changed({"acme", "a"});
  down_ = true;
  EXPECT_EQ(Get(), "read a, gave failure");
  down_ = false;
  EXPECT_EQ(Get(), "read all, gave b");
}

TEST_F(SurveyCacheTest, ForgetsATenantThatNobodyWatches) {
  ASSERT_TRUE(cache_.Get("globex", now_ + absl::Minutes(1)).ok());
  EXPECT_FALSE(cache_.Changed({"acme", "a"}));
}

}  // namespace
}  // namespace erun::status
