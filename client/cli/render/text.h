// Text for a terminal. Whatever passes through here is inert in one.
#ifndef CLIENT_CLI_RENDER_TEXT_H_
#define CLIENT_CLI_RENDER_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace erun::status::cli {

// Returns `text` with whatever could drive a terminal, or reorder its line,
// spelled out.
std::string Inert(std::string_view text);

// Does the same to JSON, whose value it does not change.
std::string InertJson(std::string_view json);

// Says on stderr something that does not stop the command.
void Warn(std::string_view message);

// Starts the row that the keyboard has selected.
inline constexpr std::string_view kCursor = "›";

enum class Tone : uint8_t { kPlain, kBold, kDim, kGood, kBusy, kWarn, kBad };

// What the output goes to. The default is a file: no colour and no edges.
struct Terminal {
  // Looks at stdout, TERM and NO_COLOR.
  static Terminal OfStdout();

  // Returns `text`, inert, in its tone.
  std::string Paint(std::string_view text, Tone tone = Tone::kPlain) const;

  bool interactive = false;
  bool color = false;
  size_t columns = 0;  // Zero where there is no limit.
  size_t rows = 0;
  bool clip = false;  // Whether a table's lines are cut at `columns`.
};

struct Cell {
  std::string text;
  Tone tone = Tone::kPlain;
};
using Row = std::vector<Cell>;

// Returns a table's first row.
Row Headings(std::initializer_list<std::string_view> names);

// Empties the heading of each column that has nothing under it, so that it
// takes no room.
void DropEmptyColumns(std::vector<Row>& rows);

// Returns the rows in aligned columns, each line after `indent`. A column that
// is empty throughout takes no room.
std::string Table(const std::vector<Row>& rows, const Terminal& terminal,
                  std::string_view indent = "");

// Returns `text` cut to `columns` cells of a terminal, with an ellipsis if any
// of it is lost.
std::string Shorten(std::string_view text, size_t columns);

// Returns a length of time in at most two units: `45s`, `12m`, `3h 5m`, `2d`.
std::string Brief(absl::Duration duration);

}  // namespace erun::status::cli

#endif  // CLIENT_CLI_RENDER_TEXT_H_
