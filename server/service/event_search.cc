// Implements event_search.h, which reads the event log for a long poll.
//
// The first checks prepare the reading: one turns the cursor `now` into the end
// of the log, and one resolves the session's name against the current sessions.
// Each later check reads one page.
#include "server/service/event_search.h"

#include <string>
#include <string_view>
#include <utility>

#include "server/base/converting.h"

namespace erun::status {
namespace {

using FoundOr = absl::StatusOr<Search::Found>;

constexpr std::string_view kNow = "now";

}  // namespace

EventSearch::EventSearch(Backend& backend, EventQuery query,
                         SessionFilter session, Options options)
    : backend_(backend),
      recent_(options.recent),
      limit_(query.limit),
      query_(std::move(query)),
      session_(std::move(session)),
      needs_view_(options.wants_view || !session_.matches_all()),
      stops_at_now_(options.stops_at_now) {}

void EventSearch::Check(const Context& context, Callback<Found> done) {
  // Only a call that may wait subscribes, so that a single read costs no
  // inotify watch or database connection.
  if (recent_ != nullptr && subscription_ == nullptr) {
    subscription_ = recent_->Subscribe(query_.visibility.tenant, context.wake);
  }
  if (query_.after == kNow) {
    return backend_.events().End(
        query_.visibility, Converting(std::move(done), [this](std::string end) {
          query_.after = end;
          return stops_at_now_ ? TakePage({.cursor = std::move(end)})
                               : Found::kUnfinished;
        }));
  }
  if (std::exchange(needs_view_, false)) {
    source_ = backend_.Follow({query_.visibility, /*runs_commands=*/false,
                               /*changed=*/[] {}});
    return source_->Read(
        ViewSource::Trigger::kStart,
        Converting(std::move(done), [this](const View& view) -> FoundOr {
          if (absl::Status named = TakeView(view); !named.ok()) return named;
          return Found::kUnfinished;
        }));
  }
  source_ = nullptr;
  query_.session = session_.resolved_id();
  // The store cannot filter by a name that is not resolved, so this reads
  // whole pages and filters them here.
  if (query_.session.empty() && !session_.matches_all()) {
    query_.limit = kMaxEvents;
  }
  const bool is_first_read = !std::exchange(has_read_, true);
  if ((is_first_read || context.periodic) && session_.matches_all()) {
    backend_.RefreshReadings(query_.visibility);
  }
  Callback<EventPage> take = Converting(
      std::move(done),
      [this](EventPage page) { return FilterPage(std::move(page)); });
  // The cache may lack the latest events, so it serves only a call that has
  // already read the store to its end.
  if (is_caught_up_ && recent_ != nullptr) {
    return recent_->Read(query_, std::move(take));
  }
  backend_.events().Read(query_, std::move(take));
}

FoundOr EventSearch::FilterPage(EventPage page) {
  absl::Status named;
  std::erase_if(page.entries, [&](const EventPage::Entry& entry) {
    const absl::StatusOr<bool> matches =
        session_.Matches(entry.event.session());
    named.Update(matches.status());
    return !matches.value_or(false);
  });
  if (!named.ok()) return named;
  if (page.entries.size() > limit_) {
    page.entries.resize(limit_);
    page.cursor = page.entries.back().cursor;
    page.more = true;
  }
  query_.after = page.cursor;
  is_caught_up_ = !page.more;
  return TakePage(std::move(page));
}

}  // namespace erun::status
