#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/table.h"

namespace spinet {

/// Whether a cell is a caption such as "Total" or "Average:".
bool is_totals_caption(std::string_view cell);

enum class LastRow {
  data,
  totals,
  doubtful,  ///< It has the caption of totals but not their numbers, or a single sum and no caption.
};

/// What the batches above the present one held in a column.
struct ColumnAbove {
  double sum = 0;
  double largest = 0;  ///< In size.
  std::size_t count = 0;
  std::set<std::string> captions;
};

/// Tells whether a file's last row sums up the others, as it often does in a spreadsheet.
class TotalsJudge {
 public:
  /// Takes note of a batch that others follow.
  void add(const Table& batch);
  /// As if the file ended with this batch.
  LastRow judge(const Table& batch) const;

 private:
  std::size_t rows_ = 0;
  std::vector<ColumnAbove> above_;
};

}  // namespace spinet
