#pragma once

#include <cstdint>
#include <span>
#include <variant>

#include "core/matrix.h"

namespace spinet {

/// Indices of rows.
using RowList = std::span<const std::uint32_t>;

/// Consecutive sparse columns that stand for increasing values of one number. A row interpolates between two of them.
struct KnotRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::uint32_t middle = 0;  ///< The knot nearest the median, counted from `first`.
};

/// A model's inputs: dense columns, then sparse ones. It owns nothing.
struct Features {
  size_t rows = 0;
  std::variant<MatrixView<const float>, MatrixView<const std::uint8_t>> dense;
  /// Unless empty, dense column c means stored * scale[c] + shift[c], and NaN means 0. So pixels can stay bytes.
  std::span<const float> scale;
  std::span<const float> shift;
  SparseView sparse;
  std::span<const KnotRange> knots;

  size_t dense_cols() const {
    return std::visit([](const auto& view) { return view.cols; }, dense);
  }
};

}  // namespace spinet
