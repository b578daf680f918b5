#pragma once

#include <cstdint>

#include "kernels/packed_matrix.h"
#include "kernels/step.h"
#include "spinet/choices.h"

// The products of a fully connected layer. Every matrix but a left-hand side has padded rows (see `padded_matrix`).
// Each runs on the calling thread, and a row's result does not depend on the rows beside it.
namespace spinet::kernels {

/// Drops each unit with probability `rate` and scales the others up. A unit's draw depends on `key` and its place.
struct Dropout {
  float rate = 0;
  std::uint32_t key = 0;
  size_t first_row = 0;  ///< The place in the batch of this call's first row.
};

/// What follows the product in a forward pass.
struct Activate {
  Activation function = Activation::identity;
  Dropout dropout;
  /// Laid out as the output; receives d output / d sum. Without dropout ReLU needs none: its output shows the slope.
  float* slopes = nullptr;
};

/// out = f(start + in * weights). `start` may be null, one row with a stride of 0 (a bias), or `out` itself.
/// Only the columns from `first_col`, where a panel starts, up to `out.cols` are computed.
void forward(MatrixView<const float> in, const PackedMatrix& weights, MatrixView<const float> start,
             MatrixView<float> out, const Activate& activate = {}, size_t first_col = 0);

/// out = (deltas * transposed) times `slopes`, elementwise. With `relu_outputs`, `slopes` holds a ReLU's outputs.
void backward(MatrixView<const float> deltas, const PackedMatrix& transposed, const float* slopes, bool relu_outputs,
              MatrixView<float> out);

/// The part of a weight matrix that one task updates: some rows of one panel.
struct WeightBlock {
  size_t first_row = 0;  ///< A multiple of kPadding.
  size_t rows = 0;
  size_t first_col = 0;
};

/// Where the gradient in^T * deltas goes.
struct Learn {
  PackedMatrix* weights = nullptr;
  PackedMatrix* transposed = nullptr;  ///< Kept equal to the weights' transpose, unless null.
  Moments moments;
  float* pending = nullptr;    ///< Unless null, the gradient of a batch's earlier rows, laid out as the weights.
  const Step* step = nullptr;  ///< Steps the weights and clears `pending`. Null only adds to `pending`.
  bool shared = false;         ///< Other threads read these weights between steps.
};

/// Computes a block of the gradient and applies it while it is still in the cache.
void learn(MatrixView<const float> in, MatrixView<const float> deltas, const WeightBlock& block, const Learn& target);

/// Brings `transposed` up to date with all of `weights`.
void transpose(const PackedMatrix& weights, PackedMatrix& transposed);

}  // namespace spinet::kernels
