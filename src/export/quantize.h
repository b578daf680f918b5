#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spinet::graph {

/// A matrix as bytes times a scale for each row. A row is one input's weights, so a look-up needs only its own scale.
struct ByteMatrix {
  std::vector<std::int8_t> bytes;
  std::vector<double> scales;
};

/// A lone weight with its scale would be larger than before.
inline bool is_worth_quantizing(std::size_t cols) { return cols > 1; }

/// Quantising the result's values again gives the same bytes.
ByteMatrix quantize_rows(std::span<const double> values, std::size_t cols);

}  // namespace spinet::graph
