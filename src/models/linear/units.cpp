#include "models/linear/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.h"
#include "kernels/loss.h"
#include "kernels/online.h"
#include "kernels/rows.h"

namespace spinet::linear {
namespace {

size_t units_for(const ModelShape& shape) { return shape.classification && shape.outputs == 2 ? 1 : shape.outputs; }

/// Linear outputs were trained towards 0 and 1: cut to that range they are shares, and the order of the sums holds.
void share_out(std::span<float> sums) {
  constexpr float kLeast = 1e-3F;
  if (sums.size() == 2) sums[0] = 1 - sums[1];
  float total = 0;
  for (float& sum : sums) total += sum = sum >= kLeast ? sum : kLeast * kLeast / (2 * kLeast - sum);
  for (float& sum : sums) sum /= total;
}

}  // namespace

void for_each_example(const Features& features, RowList rows, FunctionRef<void(const Example&)> visit) {
  constexpr size_t kFloatsAhead = 1024;  // so few that they leave the weights in the first cache
  const size_t height = std::clamp<size_t>(kFloatsAhead / (features.dense_cols() + 1), 1, 32);
  Matrix<float> buffer = padded_matrix(std::min(height, rows.size()), features.dense_cols());
  const size_t lead = std::max<size_t>(height, 3);
  for (size_t first = 0; first < rows.size(); first += height) {
    const RowList now = rows.subspan(first, std::min(height, rows.size() - first));
    const RowList later = rows.subspan(std::min(first + lead, rows.size()));
    kernels::gather(features, now, later.first(std::min(height, later.size())), buffer.view());
    for (size_t i = 0; i < now.size(); ++i) visit({buffer.row(i), &features.sparse, now[i]});
  }
}

Units::Units(const ModelShape& shape)
    : dense(padded_matrix(units_for(shape), shape.dense_inputs)),
      sparse(shape.sparse_inputs, units_for(shape), units_for(shape) == 1 ? 1 : padded_stride(units_for(shape))),
      bias(padded(units_for(shape))) {}

std::array<std::span<float>, 3> Units::parameters() { return {dense.storage(), sparse.storage(), bias}; }

void Units::sum(const Example& example, float* sums) const {
  if (sparse.rows() > 0 && count() == 1) {
    const SparseView& in = *example.sparse;
    float sum = bias[0];
    for (size_t i = in.offsets[example.row]; i < in.offsets[example.row + 1]; ++i) {
      sum += in.values[i] * sparse.row(0)[in.indices[i]];
    }
    sums[0] = sum;
  } else if (sparse.rows() > 0) {
    kernels::look_up(*example.sparse, {&example.row, 1}, sparse.view(), bias.data(), {sums, 1, count(), bias.size()});
  } else {
    std::copy_n(bias.data(), count(), sums);
  }
  if (dense.cols() > 0) kernels::add_dot_products(dense.view(), example.dense, sums);
}

void Units::step(const Example& example, const float* steps) {
  if (sparse.rows() > 0 && count() == 1) {
    const SparseView& in = *example.sparse;
    const float step = steps[0];
    for (size_t i = in.offsets[example.row]; i < in.offsets[example.row + 1]; ++i) {
      sparse.row(0)[in.indices[i]] += in.values[i] * step;
    }
  } else if (sparse.rows() > 0) {
    kernels::scatter(*example.sparse, {&example.row, 1}, {steps, 1, count(), bias.size()}, sparse.view());
  }
  if (dense.cols() > 0) kernels::add_outer_product(dense.view(), example.dense, steps);
  for (size_t unit = 0; unit < count(); ++unit) bias[unit] += steps[unit];
}

void Units::add(const Units& other, float scale) {
  const auto all_of = [](Matrix<float>& matrix) { return std::span(matrix.row(0), matrix.row(matrix.rows())); };
  kernels::blend(all_of(dense), 1, other.dense.row(0), scale);
  if (count() > 1) kernels::blend(all_of(sparse), 1, other.sparse.row(0), scale);
  for (size_t i = 0; count() == 1 && i < sparse.rows(); ++i) sparse(i, 0) += scale * other.sparse(i, 0);
  kernels::blend(bias, 1, other.bias.data(), scale);
}

void LinearModel::sums(const Features& features, RowList rows, MatrixView<float> out) const {
  size_t r = 0;
  for_each_example(features, rows, [&](const Example& example) {
    float* row = out.row(r++);
    units.sum(example, row);
    if (units.count() < shape.outputs) row[1] = std::exchange(row[0], 0);
  });
}

void LinearModel::predict(const Features& features, RowList rows, MatrixView<float> out) const {
  out = out.slice_rows(0, rows.size());
  sums(features, rows, out);
  if (!shape.classification) return;
  if (output == Output::identity) {
    for (size_t r = 0; r < out.rows; ++r) share_out(out[r]);
    return;
  }
  if (output == Output::sigmoid && units.count() > 1) kernels::log_sigmoid(out);
  kernels::softmax(out, sharpness);
}

State LinearModel::state() const {
  State state{.settings = settings};
  state.settings["output"] = name_of(output);
  std::vector<float> weights(units.count() * units.inputs());
  for (size_t input = 0; input < units.inputs(); ++input) {
    for (size_t unit = 0; unit < units.count(); ++unit)
      weights[unit * units.inputs() + input] = units.weight(unit, input);
  }
  state.tensors["weight"] = {{units.count(), units.inputs()}, std::move(weights)};
  state.tensors["bias"] = {{units.count()}, std::vector(units.bias.begin(), units.bias.begin() + units.count())};
  state.tensors["sharpness"] = {{1}, std::vector{sharpness}};
  return state;
}

LinearModel LinearModel::load(const State& state, const ModelShape& shape) {
  const size_t inputs = shape.dense_inputs + shape.sparse_inputs;
  const auto finite_values = [&](const std::string& name, const std::vector<size_t>& extents) {
    const auto values = state.values<float>(name, extents);
    if (!std::ranges::all_of(values, [](float x) { return std::isfinite(x); }))
      refuse("the tensor '{}' is not finite", name);
    return values;
  };
  const auto weights = finite_values("weight", {units_for(shape), inputs});
  LinearModel model(shape);
  for (size_t input = 0; input < inputs; ++input) {
    for (size_t unit = 0; unit < model.units.count(); ++unit)
      model.units.weight(unit, input) = weights[unit * inputs + input];
  }
  std::ranges::copy(finite_values("bias", {model.units.count()}), model.units.bias.begin());
  model.sharpness = finite_values("sharpness", {1})[0];
  model.output = state.setting<Output>("output");
  model.settings = state.settings;
  return model;
}

}  // namespace spinet::linear
