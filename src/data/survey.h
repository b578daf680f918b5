#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/features.h"
#include "data/moments.h"

namespace spinet {

struct NumberRange {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();
  size_t missing = 0;
  bool has_fractions = false;  ///< Between 0 and 1. It is looked for only where no number lies outside those.

  bool is_binary() const { return low == 0 && high == 1 && !has_fractions; }

  static NumberRange of(std::span<const double> numbers, RowList rows) {
    NumberRange range;
    for (const std::uint32_t row : rows) {
      range.low = std::min(range.low, numbers[row]);  // min and max keep their first argument against NaN
      range.high = std::max(range.high, numbers[row]);
      range.missing += std::isnan(numbers[row]);
    }
    range.has_fractions = range.low >= 0 && range.high <= 1 &&
                          std::ranges::any_of(rows, [&](size_t row) { return numbers[row] > 0 && numbers[row] < 1; });
    return range;
  }

  void add(const NumberRange& other) {
    *this = {std::min(low, other.low), std::max(high, other.high), missing + other.missing,
             has_fractions || other.has_fractions};
  }
};

/// What all the training rows say of a column, where a schema is inferred from a sample of them.
struct ColumnSurvey {
  enum class Subject { nothing, numbers, categories, words };

  Subject subject = Subject::nothing;
  size_t rows = 0;
  NumberRange range;     ///< Of categories and words, only the missing cells.
  ValueMoments moments;  ///< Of numbers.
  std::vector<std::string> values;
  std::vector<size_t> counts;  ///< Of the rows that hold each value.
};

}  // namespace spinet
