#pragma once

#include <string>
#include <vector>

#include "kernels/dense.h"
#include "models/feature_model.h"

namespace spinet::mlp {

struct Layer {
  kernels::PackedMatrix weights;  ///< Inputs by outputs.
  AlignedVector<float> bias;      ///< Padded.

  size_t outputs() const { return weights.cols(); }
};

/// Fully connected layers. The first reads the dense inputs through its weights and the sparse ones through `table`.
struct Network {
  Activation activation = Activation::relu;
  std::vector<Layer> layers;
  Matrix<float> table;  ///< A padded row of weights for each sparse input.

  /// All weights are zero.
  Network(const ModelShape& shape, std::span<const size_t> hidden, Activation function);

  /// One layer's outputs for `rows`, from the outputs `in` of the layer below, or the gathered dense inputs.
  void forward(size_t layer, const Features& features, RowList rows, MatrixView<const float> in, MatrixView<float> out,
               const kernels::Activate& activate) const;

  /// The last layer's sums for at most kPredictRows rows.
  void logits(const Features& features, RowList rows, MatrixView<float> out) const;

  /// Every weight and bias, with their padding.
  std::vector<std::span<float>> parameters();

  /// Tensors named PREFIX + "layer0.weight", "layer0.bias", "layer0.sparse_weight" and so on.
  void store(State& state, const std::string& prefix) const;
  static Network load(const State& state, const std::string& prefix, const ModelShape& shape,
                      std::span<const size_t> hidden, Activation function);
};

}  // namespace spinet::mlp
