#include "server/service/feeds.h"

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <semaphore>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "server/service/changes.h"

namespace erun::status {
namespace {

// Each environment's sessions, and each session's tool.
using World = std::map<std::string, std::map<std::string, std::string>>;

std::vector<Glance> SurveyOf(const World& world) {
  std::vector<Glance> survey;
  for (const auto& [name, tools] : world) {
    auto sessions = std::make_shared<Sessions>();
    for (const auto& [id, tool] : tools) {
      auto session = std::make_shared<v1::SessionOverview>();
      session->set_environment(name);
      session->mutable_status()->set_session_id(id);
      session->mutable_status()->set_tool(tool);
      sessions->all.push_back(session);
    }
    survey.push_back({.sessions = sessions});
    survey.back().environment.set_name(name);
  }
  return survey;
}

// What a client does with a message.
void Apply(const v1::WatchResponse& message, World& copy) {
  if (message.reset()) copy.clear();
  for (const auto& environment : message.environments()) {
    copy.try_emplace(environment.name());
  }
  for (const auto& session : message.sessions()) {
    copy.at(session.environment())[session.status().session_id()] =
        session.status().tool();
  }
  for (const v1::Removal& gone : message.removals()) {
    EXPECT_EQ(1, gone.session_id().empty()
                     ? copy.erase(gone.environment())
                     : copy.at(gone.environment()).erase(gone.session_id()));
  }
}

TEST(ChangesTest, TakeACopyFromAnyWorldToAnyOther) {
  std::mt19937 random(1);
  World copy;
  for (int round = 0; round < 300; ++round) {
    World world;
    for (unsigned n = random() % 12; n > 0; --n) {
      // Some tools are long enough to fill a frame.
      world[std::to_string(random() % 4)][std::to_string(random() % 4)] =
          std::string(random() % 3 * 30'000, 't');
    }
    const Frames frames = Changes(SurveyOf(copy), SurveyOf(world), absl::Now());
    EXPECT_EQ(frames.empty(), copy == world);
    for (const auto& frame : frames) {
      EXPECT_EQ(frame->message().more(), frame != frames.back());
      Apply(frame->message(), copy);
    }
    ASSERT_TRUE(copy == world) << round;
  }
}

class FeedsTest : public testing::Test {
 protected:
  struct Watcher {
    // Waits for a frame and applies it, or returns the error instead.
    absl::StatusOr<std::shared_ptr<const Frame>> Take() {
      auto frame = stream->Next();
      for (; frame.ok() && *frame == nullptr; frame = stream->Next()) {
        woken.acquire();
      }
      if (frame.ok()) Apply((*frame)->message(), copy);
      return frame;
    }

    std::counting_semaphore<> woken{0};
    std::unique_ptr<Stream> stream;
    World copy;
  };

  std::unique_ptr<Watcher> Open(absl::Time expires = absl::InfiniteFuture()) {
    auto watcher = std::make_unique<Watcher>();
    watcher->stream = feeds_.Open(
        {}, expires, [woken = &watcher->woken] { woken->release(); });
    return watcher;
  }

  void Set(absl::StatusOr<World> world) {
    {
      const std::lock_guard lock(mutex_);
      world_ = std::move(world);
    }
    feeds_.Changed("");
  }

  std::mutex mutex_;
  absl::StatusOr<World> world_ = World();
  Feeds feeds_{[this](const auto&) -> absl::StatusOr<std::vector<Glance>> {
    const std::lock_guard lock(mutex_);
    if (!world_.ok()) return world_.status();
    return SurveyOf(*world_);
  }};
};

TEST_F(FeedsTest, ReadersShareOneFrame) {
  const auto first = Open();
  const auto second = Open();
  EXPECT_TRUE(first->Take().value()->message().reset());
  EXPECT_TRUE(second->Take().value()->message().reset());
  Set(World{{"dev", {{"s", "claude"}}}});
  EXPECT_EQ(first->Take().value(), second->Take().value());
  EXPECT_EQ(first->copy, *world_);
}

TEST_F(FeedsTest, ASlowReaderGetsANewSnapshotAndNoQueue) {
  const auto quick = Open();
  const auto slow = Open();
  ASSERT_TRUE(quick->Take().ok() && slow->Take().ok());
  for (int i = 0; i < 200; ++i) {
    Set(World{{"dev", {{std::to_string(i), "claude"}}}});
    ASSERT_FALSE(quick->Take().value()->message().reset());
  }
  EXPECT_TRUE(slow->Take().value()->message().reset());
  EXPECT_EQ(slow->copy, *world_);
}

TEST_F(FeedsTest, AStreamEndsWithItsTokenItsFirstSurveyOrTheServer) {
  EXPECT_TRUE(absl::IsUnauthenticated(Open(absl::Now())->Take().status()));
  const auto watcher = Open();
  ASSERT_TRUE(watcher->Take().ok());
  Set(absl::InternalError("no database"));
  EXPECT_EQ(Open()->Take().status().message(), "no database");
  feeds_.Stop();
  EXPECT_TRUE(absl::IsUnavailable(watcher->Take().status()));
}

}  // namespace
}  // namespace erun::status
