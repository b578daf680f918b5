#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.h"
#include "data/cells.h"
#include "data/column_lookup.h"
#include "formats/csv/sample.h"

namespace spinet {
namespace {

constexpr size_t kMaxTitleRows = 30;

enum class Evidence { data, none, header };

bool is_word(const std::string& cell) { return !is_missing_mark(cell) && !could_be_number(cell); }

// Names that are numbers count upwards: years, wavelengths, or the 0,1,2 that pandas writes.
bool numbers_are_names(const SampleRow& row, const SampleRow& next, bool has_words) {
  const auto numbers_of = [](const SampleRow& r) {
    std::vector<double> numbers;
    for (const std::string& cell : r.cells) {
      if (const auto number = parse_double(cell)) numbers.push_back(*number);
    }
    return numbers;
  };
  const auto ascends = [](const auto& values) {
    return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
  };
  const std::vector<double> numbers = numbers_of(row);
  const std::vector<double> below = numbers_of(next);
  if (numbers.size() < 2 || !ascends(numbers)) return false;
  if (has_words) return true;
  const bool counts =
      std::ranges::adjacent_find(numbers, [](double a, double b) { return b != a + 1; }) == numbers.end();
  const bool whole_below = std::ranges::all_of(below, [](double value) { return value == std::floor(value); });
  const bool years =
      numbers[0] >= 1900 && numbers[0] <= 2100 && !below.empty() && std::abs(below[0] - numbers[0]) > 200;
  const bool positions = numbers[0] == 0 && numbers.size() >= (whole_below ? 5 : 3);
  return (counts && (years || positions)) || (numbers.size() >= 10 && !ascends(below));
}

// Whether row `h` differs from the rows below it as a header does: words above numbers, or values that never recur.
Evidence compare_with_rows_below(const Sample& sample, size_t h) {
  constexpr size_t kRowsCompared = 50;
  const SampleRow& row = sample.rows[h];
  const auto below = std::span(sample.rows).subspan(h + 1, std::min(kRowsCompared, sample.rows.size() - h - 1));
  if (below.empty()) return std::ranges::any_of(row.cells, could_be_number) ? Evidence::data : Evidence::none;
  size_t words = 0;
  size_t numbers = 0;
  size_t recurring = 0;
  size_t unlike_categories = 0;
  std::vector<const SampleRow*> others;
  for (const SampleRow& other : below) {
    if (other.cells != row.cells) others.push_back(&other);
  }
  for (size_t c = 0; c < row.cells.size(); ++c) {
    int balance = 0;  // up for each number, down for each word
    std::set<std::string_view> distinct;
    for (const SampleRow* other : others) {
      if (c >= other->cells.size() || is_missing_mark(other->cells[c])) continue;
      balance += could_be_number(other->cells[c]) ? 1 : -1;
      distinct.insert(other->cells[c]);
    }
    if (balance > 0) {
      words += is_word(row.cells[c]) ? 1 : 0;
      numbers += could_be_number(row.cells[c]) ? 1 : 0;
    } else if (distinct.contains(row.cells[c])) {
      ++recurring;
    } else if (!distinct.empty() && distinct.size() * 4 <= below.size()) {
      ++unlike_categories;
    }
  }
  if ((words > 0 && words >= numbers + recurring) || numbers_are_names(row, below[0], words > 0))
    return Evidence::header;
  if (numbers > 0 || recurring > unlike_categories) return Evidence::data;
  return unlike_categories > 0 ? Evidence::header : Evidence::none;
}

bool is_position(const std::string& name) { return parse_double(name).has_value(); }

// Whether a row holds a name that the user or the model gave.
bool holds_known_name(const SampleRow& row, const ReadOptions& options) {
  if (options.targets.empty() && !options.expected) return false;
  const ColumnLookup lookup(row.cells);
  const auto is_here = [&](const std::string& name) { return !is_position(name) && lookup.find_name(name); };
  return std::ranges::any_of(options.targets, is_here) ||
         (options.expected && options.expected->layout.header &&
          std::ranges::any_of(options.expected->layout.names, is_here));
}

// A model that was trained without a header sees one only where words stand in all its columns of numbers.
bool has_header_for_model(const SampleRow& row, const ExpectedColumns& expected) {
  if (expected.layout.header) return true;
  const bool has_numbers = expected.numbers.size() > (row.cells.size() == 1 ? 1 : 0);
  return has_numbers && std::ranges::all_of(row.cells, is_word);
}

bool is_header(const Sample& sample, size_t h, const ReadOptions& options) {
  if (options.header) return *options.header;
  if (options.expected && !options.expected->layout.names.empty() && options.expected->layout.block_cols == 0) {
    return has_header_for_model(sample.rows[h], *options.expected);
  }
  if (holds_known_name(sample.rows[h], options)) return true;
  const Evidence evidence = compare_with_rows_below(sample, h);
  if (evidence != Evidence::none) return evidence == Evidence::header;
  return std::ranges::none_of(options.targets, is_position);
}

// The first row that is as wide as the table, but for a separator at its end, and mostly filled.
size_t first_full_row(const Sample& sample, size_t from) {
  for (size_t h = from; h < std::min(sample.rows.size(), kMaxTitleRows); ++h) {
    const SampleRow& row = sample.rows[h];
    const bool fits =
        row.cells.size() == sample.width || (row.cells.size() == sample.width + 1 && row.cells.back().empty()) ||
        (row.cells.size() + 1 == sample.width && sample.rows.back().cells.back().empty() && row.filled() > 1);
    if (fits && row.filled() * 2 > std::min(sample.width, sample.rows.back().filled())) return h;
  }
  return 0;
}

// Rows are passed over only where they cannot be data or a header that lacks a name: otherwise they are refused.
size_t count_title_rows(const Sample& sample, const ReadOptions& options) {
  const auto& rows = sample.rows;
  const size_t first = first_full_row(sample, 0);
  const bool has_names = options.header.value_or(true);
  if (has_names && holds_known_name(rows[first], options)) return first;
  for (size_t h = first + 1; has_names && h < std::min<size_t>(rows.size(), 12); ++h) {
    const bool all_words = rows[h].cells.size() == sample.width && std::ranges::all_of(rows[h].cells, is_word);
    if (!all_words || sample.width == 1) continue;
    const bool set_apart = rows[h].follows_empty && h + 1 < rows.size() && rows[h].cells != rows[0].cells &&
                           !std::ranges::all_of(rows[first].cells, is_word) &&
                           std::ranges::any_of(rows[h + 1].cells, could_be_number);
    if (set_apart || holds_known_name(rows[h], options)) return h;
  }
  if (first == 0) return 0;
  const auto above = std::span(rows).first(first);
  if (std::ranges::all_of(above, [](const SampleRow& row) { return row.cells[0].starts_with('#'); })) return first;
  const bool lone_cells =
      std::ranges::all_of(above, [](const SampleRow& row) { return row.filled() == 1 && is_word(row.cells[0]); });
  const Evidence evidence = compare_with_rows_below(sample, first);
  const bool is_title =
      evidence == Evidence::header || (lone_cells && (evidence == Evidence::none || rows[first].follows_empty));
  return is_title ? first : 0;
}

// A piece that `split` has cut off starts with data. A header has the first file's names, or words above its numbers.
bool repeats_names(const SampleRow& row, const FirstColumns& first) {
  const ColumnLookup lookup(first.names);
  std::set<size_t> known;
  size_t known_words = 0;
  size_t words_in_place = 0;
  size_t numbers = 0;
  size_t words = 0;
  for (size_t c = 0; c < first.names.size(); ++c) {
    const std::string& cell = row.cells[c];
    if (const auto place = first.has_header ? lookup.find_name(cell) : std::nullopt) {
      known.insert(*place);
      known_words += is_word(cell) ? 1 : 0;
      words_in_place += is_word(cell) && *place == c ? 1 : 0;
    }
    numbers += first.is_numeric[c] && could_be_number(cell) ? 1 : 0;
    words += first.is_numeric[c] && is_word(cell) ? 1 : 0;
  }
  if (first.has_header && known.size() == row.filled() && known.size() * 2 > first.names.size()) return true;
  return numbers > 0 ? words_in_place > 0 && known.size() * 2 > first.names.size() : known_words + words > 0;
}

}  // namespace

bool is_as_wide(const SampleRow& row, const FirstColumns& first) {
  const size_t width = first.names.size();
  return row.cells.size() == width || (row.cells.size() == width + 1 && row.cells.back().empty());
}

TableStart guess_table_start(const Sample& sample, const ReadOptions& options, const FirstColumns* first) {
  const size_t row = options.skip ? 0 : count_title_rows(sample, options);
  if (first == nullptr || options.header == false) return {row, is_header(sample, row, options)};
  if (is_as_wide(sample.rows[row], *first)) return {row, repeats_names(sample.rows[row], *first)};
  return {row, is_header(sample, row, options)};
}

}  // namespace spinet
