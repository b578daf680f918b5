#include "models/boltzmann/restricted.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "kernels/binary_product.h"
#include "kernels/gaussian_units.h"
#include "kernels/logistic_units.h"
#include "kernels/rows.h"
#include "models/boltzmann/groups.h"

namespace spinet::boltzmann {
namespace {

MatrixView<float> rows_in(AlignedVector<float>& store, size_t rows, size_t cols) {
  if (store.size() < rows * padded_stride(cols)) store.resize(rows * padded_stride(cols));
  return {store.data(), rows, cols, padded_stride(cols)};
}

/// Calls `visit(first unit, weights)` for each group, with the weights relative to the group's largest. Returns the sum
/// of the logarithms of those largest ones.
template <class Visit>
double visit_group_weights(const Units& units, const float* inputs, const Visit& visit) {
  if (units.groups.empty()) return 0;
  thread_local AlignedVector<float> store;
  const std::span<float> weights = rows_in(store, 1, units.discrete() - units.binary)[0];
  std::copy_n(inputs + units.binary, weights.size(), weights.begin());
  double peaks = 0;
  units.for_each_group(
      [&](size_t first, size_t size) { peaks += subtract_peak(weights.subspan(first - units.binary, size)); });
  kernels::exponentiate(weights);
  units.for_each_group([&](size_t first, size_t size) { visit(first, weights.subspan(first - units.binary, size)); });
  return peaks;
}

float total_of(std::span<const float> weights) { return std::reduce(weights.begin(), weights.end()); }

Tensor vector_tensor(std::span<const float> values, size_t size) {
  return {{size}, std::vector<float>(values.data(), values.data() + size)};
}

}  // namespace

Restricted::Restricted(Units visible, size_t hidden)
    : weights(visible.size(), hidden),
      transposed(hidden, visible.size()),
      visible_bias(padded(visible.size())),
      hidden_bias(padded(hidden)),
      base_bias(padded(visible.size())),
      precisions(visible.gaussian, 1),
      units_(std::move(visible)) {}

Restricted::Restricted(Units visible, const State& state) : units_(std::move(visible)) {
  const size_t size = units_.size();
  const size_t count = state.extent("weights", 1);
  if (count == 0) refuse("the machine has no hidden units");
  const auto read = [&](const std::string& name, const std::vector<size_t>& shape) {
    const std::span<const float> values = state.values<float>(name, shape);
    if (!std::ranges::all_of(values, [](float x) { return std::isfinite(x); }))
      refuse("the tensor '{}' is not finite", name);
    return values;
  };
  const auto read_padded = [&](const std::string& name, size_t length) {
    const std::span<const float> values = read(name, {length});
    AlignedVector<float> row(padded(length));
    std::ranges::copy(values, row.begin());
    return row;
  };
  weights = kernels::PackedMatrix(MatrixView<const float>{read("weights", {size, count}).data(), size, count});
  transposed = {count, size};
  kernels::transpose(weights, transposed);
  visible_bias = read_padded("visible.bias", size);
  base_bias = read_padded("visible.base", size);
  hidden_bias = read_padded("hidden.bias", count);
  std::ranges::copy(read("visible.precision", {units_.gaussian}), std::back_inserter(precisions));
  std::ranges::copy(read("chains", {state.extent("chains", 0), count}), std::back_inserter(chain_inputs));
  if (!std::ranges::all_of(precisions, [](float x) { return x > 0; })) refuse("a precision is not above 0");
}

State Restricted::state() const {
  return {{{"weights", {{weights.rows(), hidden()}, weights.row_major()}},
           {"visible.bias", vector_tensor(visible_bias, weights.rows())},
           {"visible.base", vector_tensor(base_bias, weights.rows())},
           {"visible.precision", vector_tensor(precisions, precisions.size())},
           {"hidden.bias", vector_tensor(hidden_bias, hidden())},
           {"chains", {{chain_inputs.size() / hidden(), hidden()}, chain_inputs}}},
          {{"hidden", std::to_string(hidden())}}};
}

Conditional Restricted::given(std::span<const float> row) const {
  Conditional rest;
  auto free = std::make_unique<Restricted>(units_.unknown_in(row, rest.unknown), hidden());
  AlignedVector<float> known(padded(row.size()));
  std::ranges::copy(row, known.begin());
  const size_t discrete = units_.discrete();
  const size_t free_discrete = free->units_.discrete();
  for (size_t i = 0; i < rest.unknown.size(); ++i) {
    const size_t unit = rest.unknown[i];
    known[unit] = 0;
    free->visible_bias[i] = visible_bias[unit];
    free->base_bias[i] = base_bias[unit];
    if (unit >= discrete) free->precisions[i - free_discrete] = precisions[unit - discrete];
    for (size_t col = 0; col < hidden(); col += weights.panel()) {
      std::copy_n(weights.at(unit, col), weights.stride_at(col), free->weights.at(i, col));
    }
  }
  kernels::transpose(free->weights, free->transposed);
  up({known.data(), 1, row.size(), known.size()}, {free->hidden_bias.data(), 1, hidden(), padded(hidden())});
  rest.log_weight = kernels::inner_product(known, visible_bias.data()) - squares(known.data(), 1) / 2;
  rest.machine = std::move(free);
  return rest;
}

void Restricted::up(MatrixView<const float> states, MatrixView<float> inputs) const {
  if (weights.rows() > 0) return kernels::forward_states(states, weights, hidden_bias.data(), inputs);
  for (size_t row = 0; row < inputs.rows; ++row) std::ranges::copy(hidden_bias, inputs.row(row));
}

void Restricted::down(MatrixView<const float> states, MatrixView<float> inputs) const {
  kernels::forward_states(states, transposed, visible_bias.data(), inputs);
}

double Restricted::squares(const float* state, double beta) const {
  const float* values = state + weights.rows() - precisions.size();
  double sum = 0;
  for (size_t g = 0; g < precisions.size(); ++g) sum += precision_at(g, beta) * values[g] * values[g];
  return sum;
}

double Restricted::log_weight(const float* state, const float* hidden_inputs, double beta) const {
  const std::span<const float> values(state, weights.rows());
  const double base = beta < 1 ? (1 - beta) * kernels::inner_product(values, base_bias.data()) : 0;
  return base + beta * kernels::inner_product(values, visible_bias.data()) - squares(state, beta) / 2 +
         kernels::sum_softplus({hidden_inputs, hidden()}, static_cast<float>(beta));
}

double Restricted::log_conditional(const float* state, const float* visible_inputs) const {
  return kernels::inner_product({state, weights.rows()}, visible_inputs) - squares(state, 1) / 2 -
         visible_log_sum(visible_inputs);
}

double Restricted::visible_log_sum(const float* inputs, double beta) const {
  double sum = kernels::sum_softplus({inputs, units_.binary});
  const double peaks = visit_group_weights(
      units_, inputs, [&](size_t /*first*/, std::span<float> group) { sum += std::log(total_of(group)); });
  const float* reals = inputs + weights.rows() - precisions.size();
  return sum + peaks + kernels::gaussian_log_sum(reals, precisions, static_cast<float>(beta));
}

void Restricted::visible_means(const float* inputs, float* means) const {
  kernels::unit_probabilities({inputs, units_.binary}, means);
  visit_group_weights(units_, inputs, [&](size_t first, std::span<float> group) {
    std::ranges::transform(group, means + first,
                           [share = 1 / total_of(group)](float weight) { return share * weight; });
  });
  const size_t first = weights.rows() - precisions.size();
  for (size_t g = 0; g < precisions.size(); ++g) means[first + g] = inputs[first + g] / precisions[g];
}

void Restricted::draw_visible(const float* inputs, double beta, Random& random, float* state) const {
  kernels::draw_units({inputs, units_.binary}, 1, random.bits(), state);
  std::fill(state + units_.binary, state + weights.rows(), 0.0F);
  visit_group_weights(units_, inputs, [&](size_t first, std::span<float> group) {
    state[first + pick_unit(group, random.uniform())] = 1;
  });
  const size_t first = weights.rows() - precisions.size();
  kernels::draw_gaussians(inputs + first, precisions, static_cast<float>(beta), random.bits(), state + first);
}

MatrixView<const float> Restricted::redraw(const ChainRows& chains, double beta, Random random) const {
  thread_local AlignedVector<float> state_store;
  thread_local AlignedVector<float> input_store;
  const MatrixView<float> states = rows_in(state_store, chains.inputs.rows, hidden());
  const MatrixView<float> inputs = rows_in(input_store, states.rows, weights.rows());
  const auto share = static_cast<float>(beta);
  const Random hidden_random = random.fork(0);
  const Random visible_random = random.fork(1);
  for (size_t row = 0; row < states.rows; ++row) {
    kernels::draw_units(chains.inputs[row], share, hidden_random.fork(chains.first + row).bits(), states.row(row));
  }
  if (chains.busy) {
    kernels::forward_busy_states(states, transposed, visible_bias.data(), inputs);
  } else {
    down(states, inputs);
  }
  for (size_t row = 0; row < states.rows; ++row) {
    if (beta < 1) kernels::blend({inputs.row(row), base_bias.size()}, share, base_bias.data(), 1 - share);
    Random stream = visible_random.fork(chains.first + row);
    draw_visible(inputs.row(row), beta, stream, chains.visible.row(row));
  }
  return inputs;
}

void Restricted::sweep(const ChainRows& chains, double beta, Random random) const {
  redraw(chains, beta, random);
  up(chains.visible, chains.inputs);
}

void Restricted::log_weights(MatrixView<const float> rows, double* out) const {
  thread_local AlignedVector<float> store;
  const MatrixView<float> inputs = rows_in(store, rows.rows, hidden());
  up(rows, inputs);
  for (size_t row = 0; row < rows.rows; ++row) out[row] = log_weight(rows.row(row), inputs.row(row));
}

void Restricted::hidden_means(MatrixView<const float> rows, MatrixView<float> out) const {
  up(rows, out);
  for (size_t row = 0; row < rows.rows; ++row) kernels::unit_probabilities(out[row], out.row(row));
}

}  // namespace spinet::boltzmann
