#pragma once

#include "core/matrix.h"

// The two halves of learning from one example at a time. `weights` has a padded row for each unit, and `x` is padded
// with zeros.
namespace spinet::kernels {

/// sums[u] += weights[u] . x
void add_dot_products(MatrixView<const float> weights, const float* x, float* sums);

/// weights[u] += steps[u] * x. A unit whose step is zero costs nothing.
void add_outer_product(MatrixView<float> weights, const float* x, const float* steps);

}  // namespace spinet::kernels
