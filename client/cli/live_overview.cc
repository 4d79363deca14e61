#include "client/cli/live_overview.h"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "client/cli/pane.h"
#include "client/cli/render/overview_text.h"

namespace erun::status::cli {
namespace {

using Key = Keyboard::Key;
using Session = v1::SessionOverview;

Cell GoTo(const Session* session) {
  if (session == nullptr)
    return {"Select a session with the arrow keys.", Tone::kWarn};
  const absl::StatusOr<Jump> jump = JumpTo(*session);
  return jump.ok() ? Cell{jump->words}
                   : Cell{std::string(jump.status().message()), Tone::kBad};
}

}  // namespace

LiveOverview::LiveOverview()
    : keyboard_(std::bind_front(&LiveOverview::Press, this)) {}

void LiveOverview::Show(View view) {
  const absl::MutexLock lock(mutex_);
  view_ = std::move(view);
  Draw();
}

void LiveOverview::Press(Key key) {
  const absl::MutexLock lock(mutex_);
  const std::vector<const Session*> shown =
      ShownSessions(*view_.overview, absl::Now() + view_.skew);
  auto row = std::ranges::find(
      shown, selected_, [](const Session* each) { return KeyOf(*each); });
  outcome_ = {};
  if (key == Key::kEnter) {
    outcome_ = GoTo(row != shown.end()  ? *row
                    : selected_.empty() ? LongestWait(*view_.overview)
                                        : nullptr);
  } else if (!shown.empty()) {
    if (row == shown.end()) {
      row = shown.begin();
    } else if (key == Key::kUp && row != shown.begin()) {
      --row;
    } else if (key == Key::kDown && row + 1 != shown.end()) {
      ++row;
    }
    selected_ = KeyOf(**row);
  }
  Draw();
}

void LiveOverview::Draw() {
  screen_.Show([view = view_, selected = selected_,
                outcome = outcome_](const Terminal& terminal) {
    return absl::StrCat(Table({{view.header}, {outcome}}, terminal),
                        OverviewText(*view.overview, absl::Now() + view.skew,
                                     terminal, selected));
  });
}

}  // namespace erun::status::cli
