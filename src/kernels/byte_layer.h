#pragma once

#include <cstdint>

#include "core/features.h"
#include "kernels/dense.h"

// The products of a layer whose inputs are bytes with many zeros, such as pixels. A tile takes four bytes at each step
// of its sum, and skips the step if all are zero: in the forward pass one input of four rows, in the gradient four
// neighbouring inputs of one row. A skipped term is zero, so a result still does not depend on the rows beside it.
namespace spinet::kernels {

/// The inputs that `learn_from_bytes` takes at a time: the bytes in the widest vector.
inline constexpr size_t kByteBlock = 4 * kPadding;
inline constexpr size_t kMostByteRows = 512;

/// Some rows of `bytes`, read where they lie. Input c is byte * scale + shift[c].
struct ByteInputs {
  MatrixView<const std::uint8_t> bytes;
  RowList rows;
  float scale = 1;
  const float* shift = nullptr;  ///< Null for none.
};

/// As `forward`, with a bias as the start.
void forward_from_bytes(const ByteInputs& in, const PackedMatrix& weights, const float* bias, MatrixView<float> out,
                        const Activate& activate, size_t first_col);

/// As `learn`, for at most kMostByteRows rows of inputs. The block starts at a multiple of kByteBlock, and takes in
/// every panel up to `deltas.cols`. No transpose is kept.
void learn_from_bytes(const ByteInputs& in, MatrixView<const float> deltas, const WeightBlock& block,
                      const Learn& target);

}  // namespace spinet::kernels
