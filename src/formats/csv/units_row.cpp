#include "formats/csv/units_row.h"

#include <algorithm>

#include "data/cells.h"

namespace spinet {
namespace {

bool mostly_holds_numbers(std::span<const SampleRow> rows, size_t column) {
  constexpr size_t kRowsAsked = 50;
  int balance = 0;
  for (const SampleRow& row : rows.first(std::min(rows.size(), kRowsAsked))) {
    if (column < row.cells.size() && !is_missing_mark(row.cells[column]))
      balance += could_be_number(row.cells[column]) ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

// Leaving out a row of data would shift every answer, so a row is taken for units only if it has nothing to learn from.
FirstRow judge_first_row(std::span<const SampleRow> rows, std::span<const std::string> missing) {
  if (rows.size() < 2 || rows[0].cells.size() < 2) return FirstRow::data;
  const std::vector<std::string>& cells = rows[0].cells;
  if (std::ranges::any_of(cells, could_be_number)) return FirstRow::data;
  const auto below = rows.subspan(1);
  bool has_units = false;
  bool has_dashes = false;
  bool has_gaps = false;
  bool has_text = false;
  for (size_t c = 0; c < cells.size(); ++c) {
    const std::string& cell = cells[c];
    if (cell.empty()) continue;
    const bool recurs =
        std::ranges::any_of(below, [&](const SampleRow& row) { return c < row.cells.size() && row.cells[c] == cell; });
    const bool is_own_mark = std::ranges::count(missing, cell) > 0;
    if (cell.find_first_not_of('-') == cell.npos && !recurs && !is_own_mark) {  // no unit, or the header's underline
      has_dashes = has_dashes || mostly_holds_numbers(below, c);
    } else if (is_own_mark || is_missing_mark(cell)) {
      has_gaps = true;
    } else if (recurs) {
      return FirstRow::data;
    } else if (!mostly_holds_numbers(below, c)) {
      has_text = true;
    } else {
      const bool is_slip =
          cell[0] >= '0' && cell[0] <= '9';  // "12 kg" is one, and "1/s" counts only beside other units
      (is_slip ? has_gaps : has_units) = true;
    }
  }
  if (has_units) return has_text ? FirstRow::doubtful : FirstRow::units;
  return has_dashes && !has_gaps && !has_text ? FirstRow::units : FirstRow::data;
}

}  // namespace spinet
