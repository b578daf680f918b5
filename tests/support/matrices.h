#pragma once

#include "core/matrix.h"
#include "core/random.h"

namespace spinet::testing {

/// A padded matrix of N(0, spread^2) draws.
inline Matrix<float> normal_matrix(size_t rows, size_t cols, Random& random, double spread = 1) {
  Matrix<float> matrix = padded_matrix(rows, cols);
  for (size_t r = 0; r < rows; ++r) {
    for (size_t c = 0; c < cols; ++c) matrix(r, c) = static_cast<float>(spread * random.normal());
  }
  return matrix;
}

}  // namespace spinet::testing
