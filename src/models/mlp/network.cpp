#include "models/mlp/network.h"

#include <fmt/format.h>

#include "core/huge_pages.h"
#include "kernels/rows.h"

namespace spinet::mlp {
namespace {

std::string tensor_name(const std::string& prefix, size_t layer, std::string_view part) {
  return fmt::format("{}layer{}.{}", prefix, layer, part);
}

std::vector<size_t> layer_sizes(const ModelShape& shape, std::span<const size_t> hidden) {
  std::vector<size_t> sizes{shape.dense_inputs};
  sizes.insert(sizes.end(), hidden.begin(), hidden.end());
  sizes.push_back(shape.outputs);
  return sizes;
}

}  // namespace

Network::Network(const ModelShape& shape, std::span<const size_t> hidden, Activation function) : activation(function) {
  const std::vector<size_t> sizes = layer_sizes(shape, hidden);
  for (size_t l = 1; l < sizes.size(); ++l) {
    layers.push_back({{sizes[l - 1], sizes[l]}, AlignedVector<float>(padded(sizes[l]))});
  }
  table = padded_matrix(shape.sparse_inputs, sizes[1]);
}

void Network::forward(size_t layer, const Features& features, RowList rows, MatrixView<const float> in,
                      MatrixView<float> out, const kernels::Activate& activate) const {
  MatrixView<const float> start{layers[layer].bias.data(), out.rows, out.cols, 0};
  if (layer == 0 && table.rows() > 0) {
    kernels::look_up(features.sparse, rows, table.view(), start.data, out);
    start = out;
  }
  kernels::forward(in, layers[layer].weights, start, out, activate);
}

void Network::logits(const Features& features, RowList rows, MatrixView<float> out) const {
  size_t stride = 0;
  for (const Layer& layer : layers) stride = std::max(stride, padded_stride(layer.weights.rows()));
  thread_local AlignedVector<float> scratch;
  if (scratch.size() < 2 * rows.size() * stride) scratch.resize(2 * rows.size() * stride);
  const auto inputs_of = [&, memory = scratch.data()](size_t l) {
    const size_t cols = layers[l].weights.rows();
    return MatrixView<float>{memory + l % 2 * rows.size() * stride, rows.size(), cols, padded_stride(cols)};
  };

  kernels::gather(features, rows, {}, inputs_of(0));
  const size_t last = layers.size() - 1;
  for (size_t l = 0; l < last; ++l) forward(l, features, rows, inputs_of(l), inputs_of(l + 1), {activation});
  forward(last, features, rows, inputs_of(last), out, {});
}

std::vector<std::span<float>> Network::parameters() {
  std::vector<std::span<float>> parts{table.storage()};
  for (Layer& layer : layers) parts.insert(parts.end(), {layer.weights.storage(), layer.bias});
  return parts;
}

void Network::store(State& state, const std::string& prefix) const {
  for (size_t l = 0; l < layers.size(); ++l) {
    const Layer& layer = layers[l];
    const size_t outputs = layer.outputs();
    state.tensors[tensor_name(prefix, l, "weight")] = {{layer.weights.rows(), outputs}, layer.weights.row_major()};
    state.tensors[tensor_name(prefix, l, "bias")] = {{outputs}, std::vector(&layer.bias[0], &layer.bias[0] + outputs)};
  }
  std::vector<float> rows;
  rows.reserve(table.rows() * table.cols());
  prefer_huge_pages(rows.data(), rows.capacity() * sizeof(float));
  for (size_t r = 0; r < table.rows(); ++r) rows.insert(rows.end(), table.row(r), table.row(r) + table.cols());
  state.tensors[tensor_name(prefix, 0, "sparse_weight")] = {{table.rows(), table.cols()}, std::move(rows)};
}

Network Network::load(const State& state, const std::string& prefix, const ModelShape& shape,
                      std::span<const size_t> hidden, Activation function) {
  const std::vector<size_t> sizes = layer_sizes(shape, hidden);
  const auto matrix = [&](size_t l, std::string_view part, size_t rows) {
    return MatrixView<const float>{state.values<float>(tensor_name(prefix, l, part), {rows, sizes[l + 1]}).data(), rows,
                                   sizes[l + 1]};
  };
  const auto bias = [&](size_t l) { return state.values<float>(tensor_name(prefix, l, "bias"), {sizes[l + 1]}); };
  const MatrixView<const float> sparse = matrix(0, "sparse_weight", shape.sparse_inputs);
  std::vector<Layer> layers;  // each size is checked against the file's tensors before it is allocated
  for (size_t l = 0; l + 1 < sizes.size(); ++l) {
    const std::span<const float> biases = bias(l);
    layers.push_back({kernels::PackedMatrix(matrix(l, "weight", sizes[l])), {biases.begin(), biases.end()}});
    layers.back().bias.resize(padded(biases.size()));
  }
  Network network({.sparse_inputs = shape.sparse_inputs, .outputs = shape.outputs}, hidden, function);
  network.layers = std::move(layers);
  for (size_t r = 0; r < sparse.rows; ++r) std::copy_n(sparse.row(r), sparse.cols, network.table.row(r));
  return network;
}

}  // namespace spinet::mlp
