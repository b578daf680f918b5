#include "models/mlp/input_selection.h"

#include <cmath>

#include "kernels/rows.h"

namespace spinet::mlp {
namespace {

float remaining_share(float squares, size_t units, float pull) {
  const float size = std::sqrt(squares / static_cast<float>(units));
  return size > pull ? 1 - pull / size : 0;
}

void pull_dense(kernels::PackedMatrix& weights, float pull) {
  for (size_t r = 0; r < weights.rows(); ++r) {
    const auto run = [&](size_t col) { return std::span(weights.at(r, col), weights.stride_at(col)); };
    float squares = 0;
    for (size_t col = 0; col < weights.cols(); col += weights.panel()) squares += kernels::sum_of_squares(run(col));
    const float share = remaining_share(squares, weights.cols(), pull);
    for (size_t col = 0; col < weights.cols(); col += weights.panel())
      kernels::blend(run(col), share, run(col).data(), 0);
  }
}

/// The `count` knots on one side of the middle one become differences, are pulled, and are summed up again.
void pull_knot_side(Matrix<float>& table, size_t middle, std::ptrdiff_t outwards, size_t count, float pull) {
  const auto knot = [&](size_t i) { return std::span(table.row(middle + outwards * i), padded(table.cols())); };
  for (size_t i = count; i > 0; --i) kernels::blend(knot(i), 1, knot(i - 1).data(), -1);
  for (size_t i = 1; i <= count; ++i) {
    const float share = remaining_share(kernels::sum_of_squares(knot(i)), table.cols(), pull);
    kernels::blend(knot(i), share, knot(i - 1).data(), 1);
  }
}

}  // namespace

void pull_inputs_to_zero(Network& network, std::span<const KnotRange> knots, float dense_pull, float knot_pull) {
  pull_dense(network.layers[0].weights, dense_pull);
  for (const KnotRange& range : knots) {
    pull_knot_side(network.table, range.first + range.middle, -1, range.middle, knot_pull);
    pull_knot_side(network.table, range.first + range.middle, 1, range.count - 1 - range.middle, knot_pull);
  }
}

}  // namespace spinet::mlp
