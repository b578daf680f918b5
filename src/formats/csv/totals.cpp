#include "formats/csv/totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>

#include "core/text.h"
#include "core/threads.h"

namespace spinet {
namespace {

// Several sums at once, so that no addition waits for the one before it.
void add_to_sums(std::span<const double> numbers, ColumnAbove& above) {
  constexpr size_t kLanes = 4;
  std::array<double, kLanes> sums{};
  std::array<double, kLanes> largest{};
  size_t count = 0;
  const auto add = [&](size_t lane, double number) {
    if (!std::isfinite(number)) return;
    sums[lane] += number;
    largest[lane] = std::max(largest[lane], std::abs(number));
    ++count;
  };
  for (; numbers.size() >= kLanes; numbers = numbers.subspan(kLanes)) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane) add(lane, numbers[lane]);
  }
  for (const double number : numbers) add(0, number);
  above.count += count;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    above.sum += sums[lane];
    above.largest = std::max(above.largest, largest[lane]);
  }
}

/// A column's last cell beside all those above it.
struct ColumnFoot {
  const Column* column;
  const ColumnAbove* earlier;

  bool is_number() const { return column->is_numeric() && !std::isnan(last()); }
  bool is_text() const { return !column->is_numeric() && column->codes.back() != Column::kEmpty; }
  bool is_blank() const { return !is_number() && !is_text(); }
  double last() const { return column->numbers.back(); }
  const std::string& text() const { return column->levels[column->codes.back()]; }
  std::span<const double> others() const { return std::span(column->numbers).first(column->numbers.size() - 1); }
  bool is_near(double value, double share) const { return std::abs(last() - value) <= share * std::abs(value); }

  ColumnAbove sums() const {
    ColumnAbove all = *earlier;
    add_to_sums(others(), all);
    return all;
  }

  bool is_new_text() const {
    return is_text() && std::ranges::find(column->codes, column->codes.back()) + 1 == column->codes.end() &&
           !earlier->captions.contains(text());
  }

  bool is_caption() const { return is_text() && is_totals_caption(text()) && is_new_text(); }

  // Beside a caption one rounded sum or mean is enough: other columns may hold rates or counts.
  bool is_summary() const {
    if (!is_number()) return false;
    const ColumnAbove all = sums();
    return last() != 0 && all.count > 1 &&
           (is_near(all.sum, 0.005) || is_near(all.sum / static_cast<double>(all.count), 0.005));
  }

  bool towers() const {
    constexpr size_t kLeastRows = 8;
    if (!is_number()) return false;
    const double bound = std::abs(last()) / 3;
    return earlier->largest < bound &&
           std::ranges::none_of(others(), [&](double number) { return std::abs(number) >= bound; }) &&
           sums().count >= kLeastRows;
  }

  bool could_be_total() const { return is_number() ? is_near(sums().sum, 1e-4) : !is_text() || is_new_text(); }
};

// Without a caption every number must be its column's sum, and one too large to be so by chance.
LastRow judge_uncaptioned(std::span<const ColumnFoot> feet) {
  const auto sums = std::ranges::count_if(feet, &ColumnFoot::towers);
  if (sums == 0 || !std::ranges::all_of(feet, &ColumnFoot::could_be_total)) return LastRow::data;
  // One sum in a complete row may be an outlier of a rare class.
  return sums > 1 || std::ranges::any_of(feet, &ColumnFoot::is_blank) ? LastRow::totals : LastRow::doubtful;
}

}  // namespace

bool is_totals_caption(std::string_view cell) {
  static constexpr auto kCaptions = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "subtotal", "sum", "average", "mean", "gesamt", "summe", "gesamtergebnis",
       "totale", "totaal", "total général", "total general", "suma", "итого", "合计", "总计", "合計"});
  if (cell.ends_with(':')) cell.remove_suffix(1);
  if (cell.size() >= 20 || (cell = trim(cell)).empty()) return false;
  // Every cell of a column of names or numbers comes here, and folding its case is dear.
  const auto may_spell = [&](std::string_view caption) {
    return caption.size() == cell.size() && (caption[0] < 'a' || caption[0] > 'z' || caption[0] == (cell[0] | 0x20));
  };
  return std::ranges::none_of(cell, [](char c) { return c >= '0' && c <= '9'; }) &&
         std::ranges::any_of(kCaptions, may_spell) && std::ranges::count(kCaptions, fold_case(cell)) > 0;
}

void TotalsJudge::add(const Table& batch) {
  rows_ += batch.rows();
  above_.resize(batch.columns.size());
  constexpr size_t kCellsAtOnce = 1 << 15;
  parallel_blocks(above_.size(), kCellsAtOnce / (batch.rows() + 1) + 1, [&](size_t first, size_t count) {
    for (size_t c = first; c < first + count; ++c) {
      add_to_sums(batch.columns[c].numbers, above_[c]);
      for (const std::string& level : batch.columns[c].levels) {
        if (is_totals_caption(level)) above_[c].captions.insert(level);
      }
    }
  });
}

LastRow TotalsJudge::judge(const Table& batch) const {
  const size_t rows = batch.rows();
  if (rows == 0 || rows_ + rows < 3 || batch.columns.size() < 2 || batch.block.cols() > 0) return LastRow::data;
  const ColumnAbove nothing;
  std::vector<ColumnFoot> feet;
  feet.reserve(batch.columns.size());
  for (const Column& column : batch.columns)
    feet.push_back({&column, above_.empty() ? &nothing : &above_[feet.size()]});
  if (std::ranges::none_of(feet, &ColumnFoot::is_caption)) return judge_uncaptioned(feet);
  const bool stands_alone =
      std::ranges::count_if(feet, &ColumnFoot::is_text) == 1 && std::ranges::none_of(feet, &ColumnFoot::is_number);
  return stands_alone || std::ranges::any_of(feet, &ColumnFoot::is_summary) ? LastRow::totals : LastRow::doubtful;
}

}  // namespace spinet
