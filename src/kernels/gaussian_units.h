#pragma once

#include <cstdint>
#include <span>

#include "core/matrix.h"

// One row of real-valued units. A unit with the precision p and the input x has the energy p v^2 / 2 - x v. Annealing
// at `beta` gives it the precision 1 - beta + beta p. Rows need no padding.
namespace spinet::kernels {

/// Draws each unit from N(x / p, 1 / p). A unit's draw depends on `key` and its place alone.
void draw_gaussians(const float* inputs, std::span<const float> precisions, float beta, std::uint64_t key,
                    float* states);

/// The sum of (x^2 / p + log(2 pi / p)) / 2: the logarithm of the units' partition function.
double gaussian_log_sum(const float* inputs, std::span<const float> precisions, float beta);

/// Adds `factor` times the sum of each column's squares to `sums`.
void add_column_squares(MatrixView<const float> values, float factor, float* sums);

}  // namespace spinet::kernels
