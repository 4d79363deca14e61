#include "server/census/census.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/base/await.h"
#include "server/census/gauges.h"

namespace erun::status {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(2);
// A count that takes longer than that serves the next scrape, if it comes by
// then.
constexpr absl::Duration kLongestUse = absl::Seconds(90);

std::string WithHealth(const std::string& gauges) {
  return absl::StrCat(gauges,
                      "# HELP erun_status_census_up 1 if the sessions and "
                      "environments could be counted.\n"
                      "# TYPE erun_status_census_up gauge\n"
                      "erun_status_census_up ",
                      gauges.empty() ? 0 : 1, "\n");
}

}  // namespace

Census::~Census() {
  Stop();
  if (thread_.joinable()) thread_.join();
}

void Census::Stop() {
  {
    const absl::MutexLock lock(mutex_);
    stopped_ = true;
  }
  readers_.Stop();
}

void Census::Read(std::function<void(std::string)> done) {
  absl::ReleasableMutexLock lock(mutex_);
  const uint64_t number = ++asked_;
  if (number == 1 && !stopped_) thread_ = std::thread([this] { Run(); });
  lock.Release();
  readers_.Post([this, number, deadline = absl::Now() + kPatience,
                 done = std::move(done)](const absl::Status& admitted) {
    done(WithHealth(
        AwaitCount(number, admitted.ok() ? deadline : absl::InfinitePast())));
  });
}

std::string Census::AwaitCount(uint64_t number, absl::Time deadline) {
  const absl::MutexLock lock(mutex_);
  const auto answered = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopped_ || answered_ >= number;
  };
  mutex_.AwaitWithDeadline(absl::Condition(&answered), deadline);
  return absl::Now() - counted_at_ < kLongestUse ? gauges_ : "";
}

void Census::Run() {
  const auto due = [this]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return stopped_ || asked_ > answered_;
  };
  while (true) {
    absl::ReleasableMutexLock before(mutex_);
    mutex_.Await(absl::Condition(&due));
    if (stopped_) return;
    const uint64_t asked = asked_;
    before.Release();

    const absl::Time began = absl::Now();
    std::string gauges = Count().value_or("");

    const absl::MutexLock after(mutex_);
    gauges_ = std::move(gauges);
    counted_at_ = absl::Now();
    answered_ = asked;
    // A failure may have been a long wait, which is no work.
    const absl::Duration rest =
        gauges_.empty() ? absl::Milliseconds(100) : (counted_at_ - began) * 4;
    mutex_.AwaitWithTimeout(absl::Condition(&stopped_),
                            std::min(rest, kLongestUse / 2));
  }
}

absl::StatusOr<std::string> Census::Count() {
  const auto parts = Await<std::vector<Visibility>>(
      [this](auto done) { backend_.ListVisibilities(std::move(done)); });
  if (!parts.ok()) return parts.status();
  std::vector<View> views;
  for (const Visibility& part : *parts) {
    std::unique_ptr<ViewSource>& source = sources_[part];
    if (source == nullptr) {
      source = backend_.Follow({.visibility = part,
                                .runs_commands = false,
                                .changed = [] {},
                                .listens = false});
    }
    absl::StatusOr<View> view = Await<View>([&](auto done) {
      source->Read(ViewSource::Occasion::kStart, std::move(done));
    });
    if (!view.ok()) return view.status();
    views.push_back(*std::move(view));
  }
  return GaugesOf(views, by_environment_, absl::Now());
}

}  // namespace erun::status
