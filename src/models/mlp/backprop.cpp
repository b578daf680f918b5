#include "models/mlp/backprop.h"

#include "kernels/loss.h"
#include "kernels/rows.h"

namespace spinet::mlp {

Backprop::Backprop(const Network& network, const Examples& examples, const Objective& objective, size_t capacity)
    : network_(&network),
      examples_(&examples),
      objective_(objective),
      targets_(padded_matrix(capacity, examples.answers.values.cols)),
      classes_(capacity),
      weights_(capacity),
      losses_(capacity),
      mistakes_(capacity) {
  const bool needs_slopes = network.activation != Activation::relu || objective.dropout > 0;
  values_.push_back(padded_matrix(capacity, examples.features.dense_cols()));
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

void Backprop::run(const Batch& batch, size_t first, size_t count) {
  const auto part = [&](Matrix<float>& matrix) { return matrix.view().slice_rows(first, count); };
  const RowList rows = batch.rows.subspan(first, count);
  const RowList upcoming = first + count <= batch.upcoming.size() ? batch.upcoming.subspan(first, count) : RowList();
  const Features& features = examples_->features;
  const size_t last = network_->layers.size() - 1;

  kernels::gather(features, rows, upcoming, part(values_[0]));
  for (size_t l = 0; l <= last; ++l) {
    kernels::Activate activate{l < last ? network_->activation : Activation::identity};
    if (l < last && batch.learning && !slopes_.empty()) {
      activate.slopes = slopes_[l].row(first);
      const auto key = static_cast<std::uint32_t>(batch.dropout_key * (2 * l + 1) >> 32);
      activate.dropout = {static_cast<float>(objective_.dropout), key, first};
    }
    network_->forward(l, features, rows, part(values_[l]), part(values_[l + 1]), activate);
  }
  run_loss(batch, first, count);
  if (!batch.learning) return;
  for (size_t l = last; l > 0; --l) {
    const float* slopes = slopes_.empty() ? values_[l].row(first) : slopes_[l - 1].row(first);
    kernels::backward(part(deltas_[l]), transposed_[l], slopes, slopes_.empty(), part(deltas_[l - 1]));
  }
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
