#include <algorithm>
#include <array>

#include "core/errors.h"
#include "data/cells.h"
#include "formats/csv/sample.h"

namespace spinet {
namespace {

constexpr auto kUsualMarks =
    std::to_array<NumberMarks>({{'.', 0}, {'.', ','}, {',', 0}, {',', '.'}, {'.', ' '}, {',', ' '}, {'.', '\''}});

bool has_mark(std::string_view cell) { return cell.find_first_not_of("0123456789+-") != cell.npos; }

// Those that the options allow, the likeliest first.
std::vector<NumberMarks> candidate_marks(char separator, const ReadOptions& options) {
  const auto decimal = character_option("decimal", options.decimal);
  const auto thousands = character_option("thousands", options.thousands);
  if (decimal && *decimal != '.' && *decimal != ',') refuse("--decimal: expected . or , got '{}'", options.decimal);
  if (decimal && decimal == thousands) refuse("--decimal and --thousands must differ, and both are '{}'", *decimal);
  std::vector<NumberMarks> all(kUsualMarks.begin(), kUsualMarks.end());
  if (separator == ';' || separator == '\n') std::swap(all[1], all[2]);
  if (options.expected) {
    const FileLayout& trained = options.expected->layout;
    if (trained.separator == separator || separator == '\n') {
      std::stable_partition(all.begin(), all.end(),
                            [&](NumberMarks marks) { return marks.decimal == trained.marks.decimal; });
      all.insert(all.begin(), trained.marks);
    }
  }
  for (NumberMarks& marks : all) marks = {decimal.value_or(marks.decimal), thousands.value_or(marks.thousands)};
  std::erase_if(all, [](NumberMarks marks) { return marks.decimal == marks.thousands; });
  return all;
}

struct MarkedCell {
  std::string_view text;
  bool beside_whole_numbers = false;
};

// The cells that marks could matter for: numbers with more than digits, in columns that mostly hold numbers.
std::vector<MarkedCell> marked_cells(std::span<const SampleRow> rows) {
  std::vector<MarkedCell> marked;
  for (size_t c = 0; !rows.empty() && c < rows[0].cells.size(); ++c) {
    const size_t first = marked.size();
    size_t whole = 0;
    size_t words = 0;
    for (const SampleRow& row : rows) {
      if (c >= row.cells.size() || is_missing_mark(row.cells[c])) continue;
      if (!has_mark(row.cells[c])) {
        ++whole;
      } else if (could_be_number(row.cells[c])) {
        marked.push_back({row.cells[c]});
      } else {
        ++words;
      }
    }
    if (words * 4 > whole + marked.size() - first) marked.resize(first);
    for (size_t i = first; i < marked.size(); ++i) marked[i].beside_whole_numbers = whole > 0;
  }
  return marked;
}

}  // namespace

bool could_be_number(std::string_view cell) {
  if (cell.find_first_of("0123456789") == cell.npos) return false;
  const bool starts_with_letter = (cell[0] | 0x20) >= 'a' && (cell[0] | 0x20) <= 'z';
  if (starts_with_letter && currency_sign(cell).empty()) return false;  // the names of a wide file, at little cost
  return std::ranges::any_of(kUsualMarks, [&](NumberMarks marks) { return parse_number(cell, marks).has_value(); });
}

MarksGuess guess_marks(std::span<const SampleRow> rows, std::span<const std::string> more_cells, char separator,
                       const ReadOptions& options, std::string_view source) {
  std::vector<MarkedCell> cells = marked_cells(rows);
  for (const std::string& cell : more_cells) cells.push_back({cell, true});
  const auto score = [&](NumberMarks marks) {
    return std::ranges::count_if(cells,
                                 [&](const MarkedCell& cell) { return parse_number(cell.text, marks).has_value(); });
  };
  const std::vector<NumberMarks> candidates = candidate_marks(separator, options);
  MarksGuess guess{candidates[0]};
  auto best = score(guess.marks);
  for (size_t i = 1; i < candidates.size() && best < std::ssize(cells); ++i) {
    if (const auto count = score(candidates[i]); count > best)
      std::tie(best, guess.marks) = std::pair(count, candidates[i]);
  }
  // Decimal commas are at home with semicolons; elsewhere a point is a decimal point.
  const bool trained_alike = options.expected && options.expected->layout.marks.decimal == guess.marks.decimal;
  if (trained_alike || (separator != ';' && guess.marks == NumberMarks{})) return guess;
  for (const NumberMarks rival : candidates) {
    if (rival.decimal == guess.marks.decimal || score(rival) < best) continue;
    for (const MarkedCell& cell : cells) {
      if (parse_number(cell.text, rival) == parse_number(cell.text, guess.marks)) continue;
      if (cell.beside_whole_numbers && separator != ',') {
        refuse("{}: the mark in '{}' could be a decimal mark or a thousands mark; give --decimal . or --decimal ,",
               source, cell.text);
      }
      guess.ambiguous_cell = cell.text;
    }
  }
  return guess;
}

}  // namespace spinet
