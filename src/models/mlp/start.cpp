#include "models/mlp/start.h"

#include "train/weight_start.h"

namespace spinet::mlp {
namespace {

constexpr float kSparseGain = 0.3F;  // a rare category keeps its first weights for long, so they should say little

/// The sparse inputs that start with random weights. Knots start level, and so add nothing until they learn.
std::vector<bool> drawn_inputs(const Features& features, RowList rows) {
  const SparseView& sparse = features.sparse;
  std::vector<bool> drawn(sparse.cols);
  if (sparse.cols == 0) return drawn;
  for (const size_t row : rows) {
    for (size_t i = sparse.offsets[row]; i < sparse.offsets[row + 1]; ++i) drawn[sparse.indices[i]] = true;
  }
  for (const KnotRange& knots : features.knots) std::fill_n(drawn.begin() + knots.first, knots.count, false);
  return drawn;
}

}  // namespace

Network start_network(const FitJob& job, const Plan& plan, RowList rows, Random random) {
  Network network(job.shape(), plan.hidden, plan.activation);
  const bool automatic = plan.init.empty();
  const WeightStart start(automatic ? "he" : plan.init);
  // The automatic recipe starts its last layer at zero, so that the first answers are the targets' mean.
  const size_t drawn_layers = network.layers.size() - (automatic ? 1 : 0);
  for (size_t l = 0; l < drawn_layers; ++l) {
    Layer& layer = network.layers[l];
    const double fan_in = l == 0 ? plan.input_fan_in : static_cast<double>(layer.weights.rows());
    const auto draw = [&] { return start.weight(random, fan_in, static_cast<double>(layer.outputs())); };
    for (size_t r = 0; r < layer.weights.rows(); ++r) {
      for (size_t c = 0; c < layer.outputs(); ++c) *layer.weights.at(r, c) = draw();
    }
    for (size_t c = 0; c < layer.outputs(); ++c) layer.bias[c] = start.bias(random);
    if (l > 0) continue;
    const std::vector<bool> drawn = drawn_inputs(job.train.features, rows);
    const float gain = automatic ? kSparseGain : 1;
    for (size_t r = 0; r < drawn.size(); ++r) {
      if (drawn[r]) std::generate_n(network.table.row(r), layer.outputs(), [&] { return gain * draw(); });
    }
  }
  return network;
}

}  // namespace spinet::mlp
