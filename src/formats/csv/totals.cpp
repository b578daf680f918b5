#include "formats/csv/totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

#include "core/text.h"

namespace spinet {
namespace {

/// A column's last number beside those above it.
struct ColumnFoot {
  double last = 0;
  double sum = 0;
  size_t count = 0;

  explicit ColumnFoot(std::span<const double> numbers) : last(numbers.back()) {
    for (const double number : numbers.first(numbers.size() - 1)) {
      if (!std::isfinite(number)) continue;
      sum += number;
      ++count;
    }
  }

  bool is_near(double value, double share) const { return std::abs(last - value) <= share * std::abs(value); }
};

bool ends_in_number(const Column& column) { return column.is_numeric() && !std::isnan(column.numbers.back()); }
bool ends_in_text(const Column& column) { return !column.is_numeric() && column.codes.back() != Column::kEmpty; }

bool ends_in_new_text(const Column& column) {
  return ends_in_text(column) && std::ranges::find(column.codes, column.codes.back()) + 1 == column.codes.end();
}

bool ends_in_caption(const Column& column) {
  return ends_in_text(column) && is_totals_caption(column.levels[column.codes.back()]) && ends_in_new_text(column);
}

// Beside a caption one rounded sum or mean is enough: other columns may hold rates or counts.
bool ends_in_summary(const Column& column) {
  if (!ends_in_number(column)) return false;
  const ColumnFoot foot(column.numbers);
  return foot.last != 0 && foot.count > 1 &&
         (foot.is_near(foot.sum, 0.005) || foot.is_near(foot.sum / static_cast<double>(foot.count), 0.005));
}

// Without a caption every number must be its column's sum, and one too large to be so by chance.
LastRow judge_uncaptioned(const Table& table) {
  constexpr size_t kLeastRows = 8;
  const auto towers = [](const Column& column) {
    if (!ends_in_number(column)) return false;
    const double bound = std::abs(column.numbers.back()) / 3;
    const auto above = std::span(column.numbers).first(column.numbers.size() - 1);
    return std::ranges::none_of(above, [&](double number) { return std::abs(number) >= bound; }) &&
           ColumnFoot(column.numbers).count >= kLeastRows;
  };
  const auto could_be_total = [](const Column& column) {
    if (!ends_in_number(column)) return !ends_in_text(column) || ends_in_new_text(column);
    const ColumnFoot foot(column.numbers);
    return foot.is_near(foot.sum, 1e-4);
  };
  const auto is_blank = [](const Column& column) { return !ends_in_number(column) && !ends_in_text(column); };
  const auto sums = std::ranges::count_if(table.columns, towers);
  if (sums == 0 || !std::ranges::all_of(table.columns, could_be_total)) return LastRow::data;
  // One sum in a complete row may be an outlier of a rare class.
  return sums > 1 || std::ranges::any_of(table.columns, is_blank) ? LastRow::totals : LastRow::doubtful;
}

}  // namespace

bool is_totals_caption(std::string_view cell) {
  static constexpr auto kCaptions = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "gesamt", "summe", "gesamtergebnis",
       "totale", "totaal", "total général", "total general", "suma", "итого", "合计", "总计", "合計"});
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return cell.size() < 20 && std::ranges::count(kCaptions, fold_case(trim(cell))) > 0;
}

LastRow judge_last_row(const Table& table) {
  const std::vector<Column>& columns = table.columns;
  if (table.rows() < 3 || columns.size() < 2 || table.block.cols() > 0) return LastRow::data;
  if (std::ranges::none_of(columns, ends_in_caption)) return judge_uncaptioned(table);
  const bool stands_alone =
      std::ranges::count_if(columns, ends_in_text) == 1 && std::ranges::none_of(columns, ends_in_number);
  return stands_alone || std::ranges::any_of(columns, ends_in_summary) ? LastRow::totals : LastRow::doubtful;
}

}  // namespace spinet
