#pragma once

#include <cstdint>
#include <span>

#include "core/features.h"

namespace spinet {

/// The answers that belong to a table's rows.
struct Answers {
  size_t outputs = 0;
  std::span<const std::int32_t> classes;  ///< Classification. -1 is a class that the model lacks.
  MatrixView<const float> values;         ///< Regression, standardised.
  std::span<const double> units;          ///< Regression: one standardised unit in each target's own terms.
  std::span<const float> weights;         ///< Empty where all rows count alike.

  bool is_classification() const { return values.cols == 0; }
  float weight(size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

struct Examples {
  Features features;
  Answers answers;
};

}  // namespace spinet
