// Patterns typed as text: # is on, . is off and ? is unknown. An empty line or a label stands between two patterns.

#include <algorithm>
#include <optional>
#include <utility>

#include "core/errors.h"
#include "core/text.h"
#include "data/levels.h"
#include "formats/bit_rows.h"
#include "formats/byte_reader.h"
#include "formats/readers.h"
#include "formats/roles.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

constexpr bool is_grid_mark(char c) { return c == '#' || c == '.' || c == '?'; }

/// A line without its blanks.
void grid_cells(std::string_view line, std::string& cells) {
  cells = line;
  std::erase_if(cells, [](char c) { return c == ' ' || c == '\t'; });
}

// A lone mark is a label: fonts have these characters too.
bool is_grid_row(std::string_view cells) { return cells.size() > 1 && std::ranges::all_of(cells, is_grid_mark); }

// "A", "A:" and "# A" all mean A.
std::string_view grid_label(std::string_view line) {
  if (line.size() > 1 && line.back() == ':') line = trim(line.substr(0, line.size() - 1));
  return line.starts_with("# ") ? trim(line.substr(1)) : line;
}

class GridReader {
 public:
  explicit GridReader(InputStream& input) : bytes_(input), table_{.source = input.name(), .has_header = false} {}

  Table read(const ReadOptions& options, const Run& run) {
    std::string text;
    while (labels_.size() < options.rows.value_or(SIZE_MAX) && bytes_.read_line(text, kMaxRowBytes)) {
      if (++line_ == 1) text = without_byte_order_mark(text);
      if (text.size() > kMaxRowBytes) fail(line_, fmt::format("it is past the limit of {} MB", kMaxRowBytes >> 20));
      check_not_stopped(run, table_.source);
      // A file with old Mac line ends is one long line.
      for (std::string_view rest = text;; ++line_) {
        const size_t end = rest.find('\r');
        if (line_ > options.skip.value_or(0)) add_line(trim(rest.substr(0, end)));
        if (end == rest.npos || trim(rest = rest.substr(end + 1)).empty()) break;
      }
    }
    end_pattern();
    if (!rows_) refuse("{} has no grid of # and .", table_.source);
    table_.block = std::move(*rows_).finish(table_.source, run);
    if (!options.as_bits) table_.block = shades_of(table_.block, 255);
    if (Column column = text_column("label", labels_); !column.levels.empty())
      table_.columns.push_back(std::move(column));
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(size_t line, std::string_view cause) const {
    refuse("{}, line {}: {}", table_.source, line, cause);
  }

  void add_line(std::string_view line) {
    grid_cells(line, cells_);
    if (is_grid_row(cells_)) return add_row();
    const auto marks = static_cast<size_t>(std::ranges::count_if(cells_, is_grid_mark));
    if (marks > 1 && 2 * marks > cells_.size() && (!pattern_.empty() || cells_.size() == width_)) {
      fail(line_, fmt::format("'{:.80}' has a slip; a pixel is # (on), . (off) or ? (unknown)", line));
    }
    end_pattern();
    if (!line.empty()) label_ = grid_label(line);
  }

  void add_row() {
    if (width_ == 0) width_ = cells_.size();
    if (cells_.size() != width_) {
      fail(line_,
           fmt::format("expected {} pixels as in the rows above, found {}; fill each row with . to the same width",
                       width_, cells_.size()));
    }
    if (pattern_.empty()) first_line_ = line_;
    pattern_ += cells_;
    if (pattern_.size() > kMaxBlockColumns) fail(line_, fmt::format("past the limit of {} pixels", kMaxBlockColumns));
  }

  void end_pattern() {
    if (pattern_.empty()) return;
    if (!rows_) rows_.emplace(std::vector{pattern_.size() / width_, width_});
    if (pattern_.size() != rows_->pixels()) {
      fail(first_line_, fmt::format("this pattern has {}, not {} like the first; leave an empty line between "
                                    "patterns, and none within one",
                                    counted(pattern_.size() / width_, "row"), rows_->pixels() / width_));
    }
    table_.lines.push_back({rows_->rows(), first_line_});
    const Bits bits = rows_->add_row();
    for (size_t i = 0; i < pattern_.size(); ++i) {
      set_bit(bits, i, pattern_[i] == '#');
      if (pattern_[i] == '?') rows_->set_unknown(i);
    }
    labels_.push_back(std::exchange(label_, {}));
    pattern_.clear();
  }

  ByteReader bytes_;
  Table table_;
  std::optional<BitRows> rows_;
  std::vector<std::string> labels_;
  std::string cells_;
  std::string pattern_;  // the rows so far
  std::string label_;
  size_t width_ = 0;
  size_t line_ = 0;
  size_t first_line_ = 0;
};

}  // namespace

bool looks_like_grid(std::string_view head) {
  size_t rows = 0;
  size_t others = 0;
  std::string cells;
  while (!(head = trim(head)).empty()) {
    grid_cells(take_line(head), cells);
    ++(is_grid_row(cells) ? rows : others);
  }
  return rows > 0 && rows >= others;
}

Table read_grids(InputStream& input, const ReadOptions& options, const Run& run) {
  return GridReader(input).read(options, run);
}

}  // namespace spinet
