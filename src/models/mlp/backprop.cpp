#include "models/mlp/backprop.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "kernels/loss.h"
#include "kernels/rows.h"

namespace spinet::mlp {
namespace {

using ByteRows = MatrixView<const std::uint8_t>;

/// Bytes of one scale, and enough work on each to repay the search for zeros. Where there are none, that search costs
/// as much as gathering floats does.
bool can_skip_zeros(const Features& features, size_t rows, size_t outputs) {
  constexpr size_t kLeastRows = 32;
  constexpr size_t kLeastOutputs = 48;
  return std::holds_alternative<ByteRows>(features.dense) && features.sparse.cols == 0 &&
         features.dense_cols() >= kernels::kByteBlock && rows >= kLeastRows && rows <= kernels::kMostByteRows &&
         outputs >= kLeastOutputs && !features.scale.empty() &&
         std::ranges::adjacent_find(features.scale, std::not_equal_to()) == features.scale.end();
}

}  // namespace

Backprop::Backprop(const Network& network, const Examples& examples, const Objective& objective, size_t capacity)
    : network_(&network),
      examples_(&examples),
      objective_(objective),
      reads_bytes_(can_skip_zeros(examples.features, capacity, network.layers[0].outputs())),
      has_shifts_(std::ranges::any_of(examples.features.shift, [](float shift) { return shift != 0; })),
      targets_(padded_matrix(capacity, examples.answers.values.cols)),
      classes_(capacity),
      weights_(capacity),
      losses_(capacity),
      mistakes_(capacity) {
  const bool needs_slopes = network.activation != Activation::relu || objective.dropout > 0;
  values_.push_back(padded_matrix(capacity, reads_bytes_ ? 0 : examples.features.dense_cols()));
  for (const Layer& layer : network.layers) {
    values_.push_back(padded_matrix(capacity, layer.outputs()));
    deltas_.push_back(padded_matrix(capacity, layer.outputs()));
    if (needs_slopes) slopes_.push_back(padded_matrix(capacity, layer.outputs()));
    transposed_.emplace_back(transposed_.empty() ? 0 : layer.outputs(), layer.weights.rows());
  }
  transpose_all();
}

void Backprop::transpose_all() {
  for (size_t l = 1; l < transposed_.size(); ++l) kernels::transpose(network_->layers[l].weights, transposed_[l]);
}

void Backprop::share_first_layer(size_t threads) { own_inputs_.assign(threads, std::exchange(values_[0], {})); }

size_t Backprop::first_column(size_t part) const {
  const kernels::PackedMatrix& weights = network_->layers[0].weights;
  const size_t panels = ceil_div(weights.cols(), weights.panel());
  return std::min(weights.cols(), panels * part / own_inputs_.size() * weights.panel());
}

kernels::Activate Backprop::activation_of(size_t layer, const Batch& batch, size_t first) {
  if (layer + 1 == network_->layers.size()) return {};
  if (!batch.learning || slopes_.empty()) return {network_->activation};
  const auto key = static_cast<std::uint32_t>(batch.dropout_key * (2 * layer + 1) >> 32);
  return {network_->activation, {static_cast<float>(objective_.dropout), key, first}, slopes_[layer].row(first)};
}

kernels::ByteInputs Backprop::byte_inputs(RowList rows) const {
  const Features& features = examples_->features;
  return {std::get<ByteRows>(features.dense), rows, features.scale[0], has_shifts_ ? features.shift.data() : nullptr};
}

void Backprop::run_first_layer(const Batch& batch, size_t part) {
  const size_t rows = batch.rows.size();
  const Layer& layer = network_->layers[0];
  const MatrixView<float> out = values_[1].view().slice_rows(0, rows).slice_cols(0, first_column(part + 1));
  const kernels::Activate activate = activation_of(0, batch, 0);
  if (reads_bytes_) {
    return kernels::forward_from_bytes(byte_inputs(batch.rows), layer.weights, layer.bias.data(), out, activate,
                                       first_column(part));
  }
  const MatrixView<float> in = own_inputs_[part].view().slice_rows(0, rows);
  kernels::gather(examples_->features, batch.rows, batch.upcoming, in);
  kernels::forward(in, layer.weights, {layer.bias.data(), rows, layer.outputs(), 0}, out, activate, first_column(part));
}

void Backprop::run(const Batch& batch, size_t first, size_t count) {
  const auto part = [&](Matrix<float>& matrix) { return matrix.view().slice_rows(first, count); };
  const RowList rows = batch.rows.subspan(first, count);
  const RowList upcoming = first + count <= batch.upcoming.size() ? batch.upcoming.subspan(first, count) : RowList();
  const Features& features = examples_->features;
  const size_t last = network_->layers.size() - 1;

  if (own_inputs_.empty() && reads_bytes_) {
    const Layer& layer = network_->layers[0];
    kernels::forward_from_bytes(byte_inputs(rows), layer.weights, layer.bias.data(), part(values_[1]),
                                activation_of(0, batch, first), 0);
  } else if (own_inputs_.empty()) {
    kernels::gather(features, rows, upcoming, part(values_[0]));
  }
  for (size_t l = own_inputs_.empty() && !reads_bytes_ ? 0 : 1; l <= last; ++l) {
    network_->forward(l, features, rows, part(values_[l]), part(values_[l + 1]), activation_of(l, batch, first));
  }
  run_loss(batch, first, count);
  if (!batch.learning) return;
  for (size_t l = last; l > 0; --l) {
    const float* slopes = slopes_.empty() ? values_[l].row(first) : slopes_[l - 1].row(first);
    kernels::backward(part(deltas_[l]), transposed_[l], slopes, slopes_.empty(), part(deltas_[l - 1]));
  }
}

void Backprop::learn(size_t layer, RowList rows, size_t thread, const kernels::WeightBlock& block, size_t end_col,
                     const kernels::Learn& target) const {
  if (reads_bytes(layer)) {
    return kernels::learn_from_bytes(byte_inputs(rows), deltas(0, rows.size()).slice_cols(0, end_col), block, target);
  }
  const Matrix<float>& inputs = layer == 0 && !own_inputs_.empty() ? own_inputs_[thread] : values_[layer];
  kernels::learn(inputs.view().slice_rows(0, rows.size()), deltas(layer, rows.size()), block, target);
}

void Backprop::run_loss(const Batch& batch, size_t first, size_t count) {
  const Answers& answers = examples_->answers;
  for (size_t i = first; i < first + count; ++i) {
    const size_t row = batch.rows[i];
    weights_[i] = batch.scale * answers.weight(row);
    if (answers.is_classification()) {
      classes_[i] = answers.classes[row];
    } else {
      std::copy_n(answers.values.row(row), answers.outputs, targets_.row(i));
    }
  }
  kernels::loss_and_deltas({.loss = objective_.loss,
                            .logits = values_.back().view().slice_rows(first, count),
                            .classes = answers.is_classification() ? &classes_[first] : nullptr,
                            .targets = targets_.view().slice_rows(first, count),
                            .smoothing = static_cast<float>(objective_.smoothing),
                            .weights = &weights_[first],
                            .deltas = deltas_.back().view().slice_rows(first, count),
                            .losses = &losses_[first],
                            .mistakes = &mistakes_[first]});
}

void Backprop::add_losses(const Batch& batch, LossSums& sums) const {
  for (size_t i = 0; i < batch.rows.size(); ++i) {
    const double weight = examples_->answers.weight(batch.rows[i]);
    sums.weight += weight;
    sums.loss += weight * losses_[i];
    sums.mistakes += weight * mistakes_[i];
  }
}

}  // namespace spinet::mlp
