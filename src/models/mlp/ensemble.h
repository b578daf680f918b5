#pragma once

#include <vector>

#include "models/mlp/network.h"

namespace spinet::mlp {

/// How logits become outputs.
enum class Link { identity, softmax, sigmoid };
constexpr auto names_of(Link /*tag*/) { return std::to_array<std::string_view>({"identity", "softmax", "sigmoid"}); }

/// The trained model: one or more nets whose logits are averaged.
struct Ensemble final : Predictor {
  std::vector<Network> nets;
  Link link = Link::identity;  ///< Sigmoids are divided by their sum, to give probabilities.
  float sharpness = 1;         ///< The calibrated factor on the softmax's argument.
  Settings settings;

  void predict(const Features& features, RowList rows, MatrixView<float> out) const override;
  State state() const override;
  static Ensemble load(const State& state, const ModelShape& shape);

  /// Turns logits into the argument of the softmax, where there is one.
  void prepare(MatrixView<float> logits) const;
  /// Turns that into outputs.
  void finish(MatrixView<float> prepared) const;
};

}  // namespace spinet::mlp
