#include "spinet/threshold_network.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"

namespace spinet {

ThresholdNetwork::ThresholdNetwork(std::vector<Layer> layers) : layers_(std::move(layers)) {
  if (layers_.empty()) refuse("a threshold network needs at least one layer");
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    if (layers_[l].empty()) refuse("layer {} of the threshold network has no units", l + 1);
    const std::size_t fan_in = l == 0 ? inputs() : layers_[l - 1].size();
    for (std::size_t u = 0; u < layers_[l].size(); ++u) {
      const ThresholdUnit& unit = layers_[l][u];
      if (unit.weights.size() != fan_in) {
        refuse("unit {} of layer {} has {} weights, but the layer has {} inputs", u + 1, l + 1, unit.weights.size(),
               fan_in);
      }
      if (!std::isfinite(unit.bias) || !std::ranges::all_of(unit.weights, [](double w) { return std::isfinite(w); })) {
        refuse("unit {} of layer {} has a weight or a bias that is not finite", u + 1, l + 1);
      }
    }
  }
}

std::vector<std::uint8_t> ThresholdNetwork::run(std::span<const double> row) const {
  return run(MatrixView<const double>{row.data(), 1, row.size()});
}

// Sums run in double and in the order of the weights, so that a unit exactly at its threshold is off on every machine.
std::vector<std::uint8_t> ThresholdNetwork::run(MatrixView<const double> rows) const {
  constexpr std::size_t kRowsPerTask = 1024;
  if (rows.cols != inputs()) refuse("the threshold network takes {} inputs, but a row has {}", inputs(), rows.cols);
  std::vector<std::uint8_t> bits(rows.rows * outputs());
  parallel_blocks(rows.rows, kRowsPerTask, [&](std::size_t first, std::size_t count) {
    std::vector<double> in;
    std::vector<double> out;
    for (std::size_t r = first; r < first + count; ++r) {
      in.assign(rows.row(r), rows.row(r) + rows.cols);
      if (!std::ranges::all_of(in, [](double x) { return std::isfinite(x); }))
        refuse("an input of the threshold network is not finite");
      for (const Layer& layer : layers_) {
        out.clear();
        for (const ThresholdUnit& unit : layer) {
          out.push_back(std::inner_product(in.begin(), in.end(), unit.weights.begin(), 0.0) + unit.bias > 0 ? 1 : 0);
        }
        in.swap(out);
      }
      std::ranges::copy(in, bits.begin() + r * outputs());
    }
  });
  return bits;
}

}  // namespace spinet
