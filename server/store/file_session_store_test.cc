#include "server/store/file_session_store.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <memory>
#include <string>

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
  explicit FileRig(bool inotify) : watcher_(inotify) {}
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
  ScratchFolder root_;
  FileWatcher watcher_;
  Pool pool_{4};
  FileSessionStore store_{watcher_, pool_, root_.path(), 20};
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
    EXPECT_EQ(after->all.Find("a"), before->all.Find("a"));
    EXPECT_EQ(after->all.Find("b")->status().reason(), "working");
  }
}

TEST(FileSessionStoreTest, AnUnchangedListCompletesInline) {
  FileRig rig(true);
  rig.Put("a.json", R"({"event":"turn-end"})");
  const Snapshot first = rig.List();
  Snapshot second;
  rig.store().List(kDev, [&](auto sessions) { second = sessions.value(); });
  EXPECT_EQ(second, first);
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
