#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/matrix.h"
#include "spinet/table.h"

namespace spinet {

/// One input column in the terms of a schema. Its kind says which member is filled.
struct FrameColumn {
  static constexpr std::int32_t kMissing = -1;
  static constexpr std::int32_t kUnseen = -2;

  std::span<const double> numbers;    ///< Number, boolean (0 or 1) and date (days since 1970). NaN is missing.
  std::vector<std::int32_t> codes;    ///< Category: an index into the schema's categories, kMissing or kUnseen.
  SparseMatrix counts;                ///< Text: how often each word of the schema's vocabulary occurs.
  std::shared_ptr<const void> owner;  ///< Of `numbers`, where they are not the table's own.
};

/// A table's inputs as a schema sees them. It borrows from the table, which must outlive it.
struct Frame {
  size_t rows = 0;
  std::vector<FrameColumn> columns;  ///< One for each of the schema's inputs, in its order.
  Block block;                       ///< As wide as the schema's.
};

}  // namespace spinet
