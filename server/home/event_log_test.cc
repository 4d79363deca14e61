#include "server/home/event_log.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "server/base/scratch_folder.h"
#include "server/base/store_error.h"

namespace erun::status {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

class EventLogTest : public testing::Test {
 protected:
  void Add(const std::string& word, Instant time = Instant::Now()) const {
    log_.AppendState({"t", "e"}, time, word);
  }

  // Returns the events after `cursor`, after "EXPIRED" if it is, and moves it.
  Words Read(std::string& cursor) const {
    Words words;
    const auto progress = log_.Read(cursor, {}, [&](const LoggedEvent& event) {
      words.push_back(event.state);
      return true;
    });
    if (progress.expired) words.insert(words.begin(), "EXPIRED");
    cursor = progress.cursor;
    return words;
  }

  Words All() const {
    std::string cursor;
    return Read(cursor);
  }

  std::set<fs::path> Files() const {
    return {fs::directory_iterator(log_.folder()), fs::directory_iterator()};
  }

  ScratchFolder scratch_;
  EventLog log_{scratch_.path() + "/a/b",
                {.segment_bytes = 1000, .segments = 4}};
};

TEST_F(EventLogTest, KeepsWhatItIsGiven) {
  log_.AppendSession({"t\n", "e"}, {100, 5}, "{\n  \"a\": \"b\\n  c\"\n}");
  std::vector<LoggedEvent> events;
  log_.Read("", {}, [&](const LoggedEvent& event) {
    events.push_back(event);
    return true;
  });
  ASSERT_EQ(events.size(), 1);
  EXPECT_EQ(events[0].id.size(), 36);
  EXPECT_EQ(events[0].time, (Instant{100, 5}));
  EXPECT_EQ(events[0].target, (Target{"t\n", "e"}));
  EXPECT_EQ(events[0].session, R"({"a":"b\n  c"})");
  EXPECT_EQ(events[0].cursor, log_.End());
}

TEST_F(EventLogTest, RefusesWhatIsNoCursor) {
  for (std::string text : {"now", "1-2-3", "1-2-3-4-", "1-2-3-4-5", "-1-2-3-4",
                           "1.2.3.4", "1-zzzzzzzzzzzzzzzz-3-4"}) {
    EXPECT_THROW(Read(text), StoreError) << text;
  }
  Add("a");
  std::string beyond = "1-3w5e11264sgsf-0-0";
  EXPECT_EQ(Read(beyond), (Words{"EXPIRED", "a"}));
}

TEST_F(EventLogTest, ALineThatIsTornAnywhereLosesOnlyItself) {
  for (size_t cut = 2;; ++cut) {
    fs::remove_all(log_.folder());
    Add("a");
    const fs::path file = *Files().begin();
    const size_t before = fs::file_size(file);
    log_.AppendSession({"t", "e"}, Instant::Now(), R"({"a": {"time": "}"}})");
    if (fs::file_size(file) - cut < before) break;
    std::string beyond = log_.End();
    fs::resize_file(file, fs::file_size(file) - cut);
    std::string cursor;
    ASSERT_EQ(Read(cursor), Words{"a"}) << cut;
    Add("b");
    ASSERT_EQ(Read(cursor), Words{"b"}) << cut;
    // As after a power cut, which can take back a line that was read.
    ASSERT_EQ(Read(beyond), (Words{"EXPIRED", "b"})) << cut;
  }
}

TEST_F(EventLogTest, StaysWithinItsSizeAndSaysWhatWent) {
  std::string of_no_log;
  Read(of_no_log);
  std::string early = log_.End();
  for (int i = 0; i < 200; ++i) Add(std::to_string(i));
  EXPECT_EQ(Files().size(), 4);
  for (const fs::path& file : Files()) EXPECT_LT(fs::file_size(file), 1400);
  Words kept = All();
  EXPECT_EQ(kept.back(), "199");
  EXPECT_EQ(kept.front(), std::to_string(200 - kept.size()));
  kept.insert(kept.begin(), "EXPIRED");
  EXPECT_EQ(Read(early), kept);
  EXPECT_EQ(Read(of_no_log), kept);
  EXPECT_EQ(Read(early), Words{});
}

TEST_F(EventLogTest, KnowsACursorOfALogThatWasBegunAgain) {
  std::string empty = log_.End();
  Add("a");
  std::string cursor = log_.End();
  fs::remove_all(log_.folder());
  log_.End();
  Add("b");
  Add("c");
  EXPECT_EQ(Read(cursor), (Words{"EXPIRED", "b", "c"}));
  EXPECT_EQ(Read(empty), (Words{"EXPIRED", "b", "c"}));
}

TEST_F(EventLogTest, ExpiresByAge) {
  Add("a", {100});
  std::string behind = log_.End();
  Add("b", {200});
  std::string up_to_date = log_.End();
  log_.Expire({150}, {150});
  EXPECT_EQ(All(), (Words{"a", "b"}));
  Add("c", {300});
  log_.Expire({250}, {250});
  EXPECT_EQ(All(), Words{"c"});
  EXPECT_EQ(Read(up_to_date), Words{"c"});
  EXPECT_EQ(Read(behind).front(), "EXPIRED");
  log_.Expire({400}, {400});
  EXPECT_EQ(All(), Words{});
  EXPECT_EQ(Read(up_to_date), Words{});
}

// Writers are killed and suspended at random, while segments rotate every few
// events and torn lines are added. A reader follows in pages of random size.
TEST_F(EventLogTest, ACursorHasNoGapAndNoRepeat) {
  constexpr int kRounds = 80;
  constexpr int kWriters = 4;
  constexpr int kMostEach = 150;
  std::mt19937 random(11);
  log_ = EventLog(log_.folder(), {.segment_bytes = 4000, .segments = 100'000});
  // How many of each writer's appends have returned.
  auto* returned = static_cast<std::atomic<int>*>(
      mmap(nullptr, sizeof(int) * (kRounds + kWriters), PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  int started = 0;
  const auto start = [&] {
    const int writer = started++;
    const pid_t pid = fork();
    if (pid != 0) return pid;
    for (int i = 0; i < kMostEach; ++i) {
      log_.AppendState({std::to_string(writer), "e"}, Instant::Now(),
                       std::to_string(i));
      returned[writer] = i + 1;
    }
    _exit(0);
  };
  const auto end = [](pid_t pid) {
    kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    EXPECT_TRUE(status == 0 || WTERMSIG(status) == SIGKILL);
  };

  std::string cursor = log_.End();
  std::map<int, int> seen;
  Words ids;
  const auto follow = [&](size_t most) {
    const auto progress = log_.Read(cursor, {}, [&](const LoggedEvent& event) {
      if (most-- == 0) return false;
      EXPECT_EQ(std::stoi(event.state), seen[std::stoi(event.target.tenant)]++);
      ids.push_back(event.id);
      return true;
    });
    EXPECT_FALSE(progress.expired);
    cursor = progress.cursor;
  };

  std::vector<pid_t> writers(kWriters);
  std::ranges::generate(writers, start);
  for (int round = 0; round < kRounds; ++round) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 2000));
    kill(writers[random() % kWriters], random() % 2 ? SIGSTOP : SIGCONT);
    pid_t& victim = writers[random() % kWriters];
    end(victim);
    victim = start();
    std::ofstream(*Files().rbegin(), std::ios::app) << "\n{\"id\": \"torn";
    follow(random() % 100);
  }
  std::ranges::for_each(writers, end);
  follow(SIZE_MAX);

  for (int writer = 0; writer < started; ++writer) {
    // A writer may have been killed just after its write.
    EXPECT_GE(seen[writer], returned[writer]) << writer;
    EXPECT_LE(seen[writer], returned[writer] + 1) << writer;
  }
  EXPECT_GT(Files().size(), 5);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
  Words again;
  log_.Read("", {}, [&](const LoggedEvent& event) {
    again.push_back(event.id);
    return true;
  });
  EXPECT_EQ(again, ids);
}

}  // namespace
}  // namespace erun::status
