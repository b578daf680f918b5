#pragma once

#include <vector>

#include "kernels/byte_layer.h"
#include "models/mlp/network.h"

namespace spinet::mlp {

/// What is minimised, and the noise under which it is.
struct Objective {
  Loss loss = Loss::mse;
  double smoothing = 0;
  double dropout = 0;
};

/// Weighted sums over rows.
struct LossSums {
  double weight = 0;
  double loss = 0;
  double mistakes = 0;
};

/// The forward and backward passes of a batch, with all the memory that they need.
/// Rows are independent, so threads may take separate ranges of the batch.
class Backprop {
 public:
  Backprop(const Network& network, const Examples& examples, const Objective& objective, size_t capacity);

  struct Batch {
    RowList rows;
    RowList upcoming;
    float scale = 1;  ///< Of the deltas: one over the rows that share the step.
    std::uint64_t dropout_key = 0;
    bool learning = true;  ///< False only measures the loss, without dropout.
  };

  /// Has `threads` share the first layer by columns instead: `run_first_layer` then comes before `run`.
  /// Each keeps its own copy of the inputs, so that neither they nor that layer's weights pass between cores.
  void share_first_layer(size_t threads);
  size_t first_layer_parts() const { return own_inputs_.size(); }
  /// The first column of a part; that of the part after the last is the layer's width.
  size_t first_column(size_t part) const;
  void run_first_layer(const Batch& batch, size_t part);

  /// Fills rows `first` to `first + count` of every layer's inputs and deltas.
  void run(const Batch& batch, size_t first, size_t count);
  /// Adds up, in a fixed order, what `run` found.
  void add_losses(const Batch& batch, LossSums& sums) const;

  /// Whether a layer skips the zeros among its inputs. Its blocks then start at multiples of kernels::kByteBlock.
  bool reads_bytes(size_t layer) const { return layer == 0 && reads_bytes_; }
  /// Passes on the gradient of a block of weights, up to column `end_col`: one panel, unless the layer reads bytes.
  void learn(size_t layer, RowList rows, size_t thread, const kernels::WeightBlock& block, size_t end_col,
             const kernels::Learn& target) const;
  MatrixView<const float> deltas(size_t layer, size_t rows) const { return deltas_[layer].view().slice_rows(0, rows); }

  /// The transposed weights that the backward pass reads; whoever changes the weights keeps them current.
  kernels::PackedMatrix* transposed(size_t layer) { return layer == 0 ? nullptr : &transposed_[layer]; }
  void transpose_all();

 private:
  kernels::Activate activation_of(size_t layer, const Batch& batch, size_t first);
  kernels::ByteInputs byte_inputs(RowList rows) const;
  void run_loss(const Batch& batch, size_t first, size_t count);

  const Network* network_;
  const Examples* examples_;
  Objective objective_;
  bool reads_bytes_;
  bool has_shifts_;
  std::vector<Matrix<float>> values_;  // the inputs of each layer, then the logits
  std::vector<Matrix<float>> own_inputs_;
  std::vector<Matrix<float>> slopes_;  // of each hidden layer; none for ReLU without dropout
  std::vector<Matrix<float>> deltas_;
  std::vector<kernels::PackedMatrix> transposed_;
  Matrix<float> targets_;
  AlignedVector<std::int32_t> classes_;
  AlignedVector<float> weights_;
  AlignedVector<float> losses_;
  AlignedVector<float> mistakes_;
};

}  // namespace spinet::mlp
