#include "server/store/postgres/announcer.h"

#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "proto/runtime/json_writer.h"

namespace erun::status::postgres {
namespace {

// Between batches. A write after a quiet spell is announced at once.
constexpr absl::Duration kPause = absl::Milliseconds(5);

}  // namespace

Announcer::Announcer(Database& database)
    : database_(database), thread_([this] { Work(); }) {}

Announcer::~Announcer() {
  {
    const absl::MutexLock lock(mutex_);
    stopped_ = true;
  }
  thread_.join();
}

void Announcer::Announce(Target target) {
  const absl::MutexLock lock(mutex_);
  pending_.insert(std::move(target));
}

void Announcer::Work() {
  while (true) {
    std::set<Target> batch;
    {
      const absl::MutexLock lock(mutex_,
                                 absl::Condition(this, &Announcer::HasWork));
      if (stopped_) return;
      batch.swap(pending_);
    }
    json::Writer payloads;
    payloads.Raw("[");
    for (const auto& [tenant, environment] : batch) {
      payloads.String(absl::StrCat(environment, " ", tenant));
    }
    payloads.Close(']');
    // If it fails, readers find the writes when they next read unprompted.
    std::ignore = database_.RunAndWait(
        " announcements", {"SELECT count(pg_notify('erun_status', payload)) "
                           "FROM json_array_elements_text($1) AS payload",
                           {std::string(payloads.json())}});
    absl::SleepFor(kPause);
  }
}

}  // namespace erun::status::postgres
