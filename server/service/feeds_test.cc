#include "server/service/feeds.h"

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <memory>
#include <random>
#include <semaphore>
#include <string>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "server/service/changes.h"
#include "server/service/view_follower.h"

namespace erun::status {
namespace {

// Each environment's sessions, and each session's tool.
using World = std::map<std::string, std::map<std::string, std::string>>;

View ViewOf(const World& world) {
  View view;
  for (const auto& [name, tools] : world) {
    auto environment = std::make_shared<EnvironmentView>(Target{"", name});
    environment->overview.set_name(name);
    for (const auto& [id, tool] : tools) {
      auto session = std::make_shared<v1::SessionOverview>();
      session->set_environment(name);
      session->mutable_status()->set_session_id(id);
      session->mutable_status()->set_tool(tool);
      environment->sessions = environment->sessions.With(session);
    }
    view = view.With(environment);
  }
  return view;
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
    Changes changes(ViewOf(copy), ViewOf(world));
    bool more = copy != world;
    while (const auto frame = changes.Next()) {
      EXPECT_TRUE(std::exchange(more, frame->message().more()));
      Apply(frame->message(), copy);
    }
    EXPECT_FALSE(more);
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

  // Gives `world_`, but never answers for the tenant "hung".
  struct Source : ViewSource {
    Source(FeedsTest& test, bool hangs) : test(test), hangs(hangs) {}
    void Read(Occasion, Callback<View> done) override {
      if (hangs) return;
      absl::StatusOr<World> world;
      {
        const absl::MutexLock lock(test.mutex_);
        world = test.world_;
      }
      if (!world.ok()) return done(world.status());
      done(ViewOf(*world));
    }

    FeedsTest& test;
    bool hangs;
  };

  std::unique_ptr<Watcher> Open(absl::Time expires = absl::InfiniteFuture(),
                                const std::string& tenant = "") {
    auto watcher = std::make_unique<Watcher>();
    watcher->stream = feeds_.Open(
        {tenant}, expires, [woken = &watcher->woken] { woken->release(); });
    return watcher;
  }

  void Set(absl::StatusOr<World> world) {
    const absl::MutexLock lock(mutex_);
    world_ = std::move(world);
    if (changed_) changed_();
  }

  std::unique_ptr<ViewSource> Follow(ViewSource::Options options) {
    const bool hangs = options.visibility.tenant == "hung";
    const absl::MutexLock lock(mutex_);
    if (!hangs) changed_ = std::move(options.changed);
    return std::make_unique<Source>(*this, hangs);
  }

  absl::Mutex mutex_;
  absl::StatusOr<World> world_ = World();
  std::function<void()> changed_;
  Feeds feeds_{[this](auto options) { return Follow(std::move(options)); }};
};

TEST_F(FeedsTest, AFollowerInTheProcessIsGivenTheStartAndEachChange) {
  std::counting_semaphore<> changes(0);
  View last;
  Set(World{{"a", {}}});
  {
    const ViewFollower follower(
        [this](auto options) { return Follow(std::move(options)); }, {},
        /*runs_commands=*/false,
        [&](const View& view) {
          if (ViewDiff(std::exchange(last, view), view).Next()) {
            changes.release();
          }
        });
    changes.acquire();
    Set(World{{"b", {}}});
    changes.acquire();
  }
  EXPECT_EQ(last.size(), 1);
  EXPECT_NE(last.Find({"", "b"}), nullptr);
}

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
  ASSERT_EQ(slow->stream->Next().value(), nullptr);
  for (int i = 0; i < 200; ++i) {
    Set(World{{"dev", {{std::to_string(i), "claude"}}}});
    ASSERT_FALSE(quick->Take().value()->message().reset());
  }
  EXPECT_TRUE(slow->Take().value()->message().reset());
  EXPECT_EQ(slow->copy, *world_);
}

TEST_F(FeedsTest, ASnapshotThatOutlastsTheLogIsFollowedByWhatChanged) {
  World world = {{"dev", {{"a", std::string(70'000, 't')}, {"b", ""}}}};
  Set(world);
  const auto quick = Open();
  const auto slow = Open();
  ASSERT_TRUE(quick->Take().ok() && quick->Take().ok());
  ASSERT_TRUE(slow->Take().value()->message().more());
  for (int i = 0; i < 200; ++i) {
    world["dev"]["b"] = std::to_string(i);
    Set(world);
    ASSERT_TRUE(quick->Take().ok());
  }
  EXPECT_FALSE(slow->Take().value()->message().more());
  EXPECT_EQ(slow->Take().value()->message().sessions_size(), 1);
  EXPECT_TRUE(slow->copy == world);
}

TEST_F(FeedsTest, AHungReadDelaysNoOtherFeedNorItsTokensEnd) {
  const auto hung = Open(absl::Now() + absl::Milliseconds(100), "hung");
  EXPECT_TRUE(Open()->Take().ok());
  EXPECT_TRUE(absl::IsUnauthenticated(hung->Take().status()));
}

TEST_F(FeedsTest, AStreamEndsWithItsTokenItsFirstReadOrTheServer) {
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
