#pragma once

#include <string_view>

#include "spinet/table.h"

namespace spinet {

/// Whether a cell is a caption such as "Total" or "Average:".
bool is_totals_caption(std::string_view cell);

enum class LastRow {
  data,
  totals,
  doubtful,  ///< It has the caption of totals but not their numbers, or a single sum and no caption.
};

/// Whether the last row sums up the others, as it often does in a spreadsheet.
LastRow judge_last_row(const Table& table);

}  // namespace spinet
