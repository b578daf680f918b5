#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spinet/matrix.h"

namespace spinet {

/// Gives 1 if weights . x + bias > 0, and else 0. Its threshold is -bias.
struct ThresholdUnit {
  std::vector<double> weights;
  double bias = 0;
};

/// Layers of threshold units with given weights. Each unit reads every output of the layer before it.
class ThresholdNetwork {
 public:
  using Layer = std::vector<ThresholdUnit>;

  /// Refuses an empty layer, a unit with the wrong number of weights, and a weight that is not finite.
  explicit ThresholdNetwork(std::vector<Layer> layers);

  std::size_t inputs() const { return layers_.front().front().weights.size(); }
  std::size_t outputs() const { return layers_.back().size(); }
  const std::vector<Layer>& layers() const { return layers_; }

  /// The last layer's outputs for one row.
  std::vector<std::uint8_t> run(std::span<const double> row) const;
  /// The same for many rows, one row of outputs after another.
  std::vector<std::uint8_t> run(MatrixView<const double> rows) const;

 private:
  std::vector<Layer> layers_;
};

}  // namespace spinet
