#include "client/cli/render/screen.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iostream>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace erun::status::cli {
namespace {

// Returns what overwrites the terminal with as much of `page` as fits.
std::string Frame(const std::string& page, const Terminal& terminal) {
  std::vector<std::string> lines =
      absl::StrSplit(absl::StripSuffix(page, "\n"), '\n');
  // The cursor has the last row.
  if (terminal.rows > 2 && lines.size() >= terminal.rows) {
    const size_t hidden = lines.size() - (terminal.rows - 2);
    lines.resize(terminal.rows - 2);
    lines.push_back(
        terminal.Paint(absl::StrCat(hidden, " more lines"), Tone::kDim));
  }
  // Home and no wrapping; each line erased, then written; the rest erased.
  std::string frame = "\x1b[H\x1b[?7l";
  for (const std::string& line : lines) {
    absl::StrAppend(&frame, "\x1b[K", line, "\n");
  }
  return frame + "\x1b[J\x1b[?7h";
}

}  // namespace

Screen::Screen()
    : painter_([this](const std::stop_token& stop) { Draw(stop); }) {}

void Screen::Show(Page page) {
  const std::scoped_lock lock(mutex_);
  page_ = std::move(page);
  fresh_ = true;
  changed_.notify_one();
}

void Screen::Draw(const std::stop_token& stop) {
  // Scrolls what the terminal holds into its history.
  std::string make_room(std::max<size_t>(Terminal::OfStdout().rows, 1) - 1,
                        '\n');
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait_for(lock, stop, std::chrono::seconds(1),
                      [this] { return fresh_; });
    if (stop.stop_requested()) return;
    fresh_ = false;
    if (!page_) continue;
    Terminal terminal = Terminal::OfStdout();
    terminal.clip = true;
    const std::string frame =
        std::exchange(make_room, "") + Frame(page_(terminal), terminal);
    std::cout << frame << std::flush;
  }
}

}  // namespace erun::status::cli
