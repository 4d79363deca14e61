#include "server/store/file_session_store.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>

#include "server/base/scratch_folder.h"
#include "server/store/session_store_suite.h"

namespace erun::status {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Snapshot = std::shared_ptr<const Sessions>;

const Target kDev = {"acme", "dev"};

class FileRig : public StoreRig {
 public:
  explicit FileRig(bool inotify) : watcher_(inotify) {
    // For the log of events, and the log of failures.
    setenv("HOME", home_.path().c_str(), /*replace=*/1);
  }
  ~FileRig() override { pool_.Stop(); }

  FileSessionStore& store() override { return store_; }
  Target NewEnvironment(const Target& suggested) override { return suggested; }
  size_t limit() const override { return 20; }

  FileWatcher& watcher() { return watcher_; }

  // Writes in place, as erun does.
  std::string Put(const std::string& name, const std::string& text) {
    return root_.Put("acme/dev/ai-sessions/" + name, text);
  }
  Snapshot List() {
    return AwaitResult<Snapshot>(
               [&](auto done) { store_.List(kDev, std::move(done)); })
        .value();
  }
  absl::StatusOr<Snapshot> Get(const std::string& id) {
    return AwaitResult<Snapshot>(
        [&](auto done) { store_.Get(kDev, id, std::move(done)); });
  }

 private:
  ScratchFolder home_;
  ScratchFolder root_;
  FileWatcher watcher_;
  Pool pool_{4};
  FileSessionStore store_{watcher_, pool_, root_.path(), [](const auto&) {},
                          20};
};

INSTANTIATE_TEST_SUITE_P(
    Files, SessionStoreSuite,
    testing::Values([] { return std::make_unique<FileRig>(true); },
                    [] { return std::make_unique<FileRig>(false); }));

TEST(FileSessionStoreTest, SeesOthersWritesAndKeepsWhatDidNotChange) {
  for (const bool inotify : {true, false}) {
    FileRig rig(inotify);
    EXPECT_TRUE(rig.List()->all.empty());
    rig.Put("a.json", R"({"event":"turn-end"})");
    rig.Put("b.json", R"({"event":"turn-end"})");
    const Snapshot before = rig.List();
    rig.Put("b.json", R"({"event":"tool-use"})");
    const Snapshot after = rig.List();
    ASSERT_EQ(after->all.size(), 2);
    // Without inotify, a file that is this new cannot be told to be unchanged.
    EXPECT_TRUE(!inotify || after->all.Find("a") == before->all.Find("a"));
    EXPECT_EQ(after->all.Find("b")->status().reason(), "working");
  }
}

TEST(FileSessionStoreTest, AnUnchangedListOrSessionCompletesInline) {
  FileRig rig(true);
  rig.Put("a.json", R"({"event":"turn-end"})");
  const Snapshot first = rig.List();
  Snapshot second;
  rig.store().List(kDev, [&](auto sessions) { second = sessions.value(); });
  EXPECT_EQ(second, first);
  rig.store().Get(kDev, "a", [&](auto one) { second = one.value(); });
  EXPECT_NE(second, first);
  EXPECT_EQ(second->all.Find("a"), first->all.Find("a"));
}

TEST(FileSessionStoreTest, WithoutInotifyTheCallersThreadLooksAtNoFile) {
  FileRig rig(false);
  rig.List();
  EXPECT_FALSE(rig.store().Known(kDev));
  EXPECT_EQ(rig.store().KnownIfFresh(kDev), std::nullopt);
  const auto answered_on = AwaitResult<std::thread::id>([&](auto done) {
    rig.store().List(kDev, [done = std::move(done)](const auto&) mutable {
      done(std::this_thread::get_id());
    });
  });
  EXPECT_NE(*answered_on, std::this_thread::get_id());
}

TEST(FileSessionStoreTest, FollowsEveryWayThatAFileCanChange) {
  namespace fs = std::filesystem;
  for (const bool inotify : {true, false}) {
    FileRig rig(inotify);
    const ScratchFolder elsewhere;
    const fs::path folder = fs::path(rig.Put("note", "")).parent_path();
    std::map<std::string, std::string> tools;
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
      const std::string id = std::to_string(random() % 4);
      const std::string tool = std::to_string(round);
      const std::string record = R"({"event":"notify","tool":")" + tool + "\"}";
      const fs::path file = folder / (id + ".json");
      fs::create_directories(folder);
      tools[id] = tool;
      switch (random() % 8) {
        case 0:
          fs::rename(rig.Put("draft", record), file);
          break;
        case 1:
          fs::remove(file);
          fs::create_symlink(elsewhere.Put(tool, record), file);
          break;
        case 2:
          fs::remove(file);
          tools.erase(id);
          break;
        case 3:
          fs::rename(round % 2 == 0 ? folder : folder.parent_path(),
                     fs::path(elsewhere.path()) / tool);
          tools.clear();
          break;
        default:  // In place, which may be through a link.
          rig.Put(id + ".json", record);
      }
      const auto one = rig.Get(id).value()->all.Find(id);
      ASSERT_EQ(one && one->status().tool() == tool, tools.contains(id));
      const Snapshot sessions = rig.List();
      std::map<std::string, std::string> listed;
      for (const auto& session : sessions->all) {
        listed[IdOfSession(*session)] = session->status().tool();
      }
      ASSERT_EQ(listed, tools) << round;
    }
  }
}

TEST(FileSessionStoreTest, ABrokenRecordIsSkippedInAListAndAnErrorById) {
  FileRig rig(true);
  rig.Put("empty.json", "{}");
  rig.Put("note.txt", "{}");
  const std::string torn = rig.Put("torn.json", R"({"event":"tu)");
  const std::string fifo = torn + ".fifo.json";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);

  const Snapshot sessions = rig.List();
  ASSERT_EQ(sessions->all.size(), 1);
  EXPECT_EQ(sessions->all.Find("empty")->status().state(),
            v1::AI_SESSION_STATE_IDLE);
  EXPECT_THAT(rig.Get("torn").status().message(), HasSubstr(torn));
  EXPECT_THAT(rig.Get("torn.json.fifo").status().message(),
              HasSubstr("not a regular file"));
}

TEST(FileSessionStoreTest, GivesWhatTheHookRemembers) {
  FileRig rig(true);
  rig.Put("a.json", R"({"event":"notify","erunStatus":)"
                    "{\"waitReason\":\"question\",\"project\":\"/caf\xe9\"}}");
  const Snapshot sessions = rig.List();
  EXPECT_EQ(sessions->all.Find("a")->wait_reason(), v1::WAIT_REASON_QUESTION);
  EXPECT_EQ(sessions->all.Find("a")->project(), "/caf\ufffd");
}

TEST(FileSessionStoreTest, KnowsWhichEnvironmentsHaveSessions) {
  FileRig rig(true);
  EXPECT_FALSE(rig.store().Known(kDev));
  EXPECT_EQ(rig.store().KnownIfFresh(kDev), false);
  rig.Put("a.json", "{}");
  rig.watcher().Drain();
  EXPECT_EQ(rig.store().KnownIfFresh(kDev), std::nullopt);
  EXPECT_THAT(*rig.store().Targets(), ElementsAre(kDev));
  rig.Put("b.json", "{}");
  rig.watcher().Drain();
  EXPECT_EQ(rig.store().KnownIfFresh(kDev), true);
  EXPECT_FALSE(rig.store().Load({"acme", ".."}).ok());
}

}  // namespace
}  // namespace erun::status
