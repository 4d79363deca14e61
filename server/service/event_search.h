// Defines EventSearch, the part of the ListEvents and Wait RPCs that reads the
// event log page by page.
//
// A cursor is an opaque position in the event log. A View is an immutable
// snapshot of the environments and their sessions.
#ifndef SERVER_SERVICE_EVENT_SEARCH_H_
#define SERVER_SERVICE_EVENT_SEARCH_H_

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/backend.h"
#include "server/service/long_polls.h"
#include "server/service/recent_events.h"
#include "server/service/session_filter.h"
#include "server/service/view.h"
#include "server/store/event_store.h"

namespace erun::status {

// The base of the long polls that read the event log. Each check reads one
// page, and continues from the cursor at which the previous check stopped.
class EventSearch : public Search {
 public:
  // The maximum number of events in one page of the event log.
  static constexpr int kMaxEvents = 1000;

  void Check(const Context& context, Callback<Found> done) final;

 protected:
  struct Options {
    // The cache of new events, or null for a call that does not wait.
    RecentEvents* recent;
    // If true, TakeView() is called for every request. If false, it is called
    // only for a request that names a session.
    bool wants_view;
    // If true, a request with the cursor `now` gets an empty page whose cursor
    // is the end of the log. If false, the search reads on from that end.
    bool stops_at_now;
  };

  EventSearch(Backend& backend, EventQuery query, SessionFilter session,
              Options options);

  // Receives the current view once, before any event is read, in order to
  // resolve the session's name to an id.
  virtual absl::Status TakeView(const View& view) {
    return session_.Resolve(view, /*is_wait=*/false);
  }
  // Receives each page of matching events, and returns whether it answers the
  // call.
  virtual Found TakePage(EventPage page) = 0;

  const Visibility& visibility() const { return query_.visibility; }
  SessionFilter& session() { return session_; }

 private:
  // Removes from `page` the events of sessions that the request did not name,
  // and passes the page to TakePage().
  absl::StatusOr<Found> FilterPage(EventPage page);

  Backend& backend_;
  RecentEvents* const recent_;
  const size_t limit_;
  EventQuery query_;
  SessionFilter session_;
  bool needs_view_;
  const bool stops_at_now_;
  bool has_read_ = false;
  bool is_caught_up_ = false;
  Registration subscription_;
  std::unique_ptr<ViewSource> source_;
};

}  // namespace erun::status

#endif  // SERVER_SERVICE_EVENT_SEARCH_H_
