#pragma once

#include "kernels/dense.h"

// Products whose left side is mostly states of 0 and 1. Where few are on, a product is a sum of the rows that they
// select; for anything else these call the dense product. Every matrix has padded rows.
namespace spinet::kernels {

/// out = bias + states * weights. Both ways of computing it give the same bits.
void forward_states(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                    MatrixView<float> out);

/// The same for many rows of states that are all 0 or 1, and often on: about a third of the dense product's work,
/// whatever their density. It rounds differently, but a row's result still does not depend on the rows beside it.
void forward_busy_states(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                         MatrixView<float> out);

/// Rows of the weights that one call of `learn_states` steps.
inline constexpr size_t kStateBlock = 64;

/// Steps block number `block` of the weights by the gradient states^T * deltas, and brings their transpose up to date.
/// The first row of `states` may hold any numbers. The rule is plain descent or momentum.
void learn_states(MatrixView<const float> states, MatrixView<const float> deltas, size_t block, const Learn& target);

}  // namespace spinet::kernels
