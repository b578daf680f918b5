#pragma once

#include <array>

#include "core/function_ref.h"
#include "models/feature_model.h"

namespace spinet::linear {

/// One row of features. Its dense part is gathered and padded.
struct Example {
  const float* dense = nullptr;
  const SparseView* sparse = nullptr;
  std::uint32_t row = 0;
};

/// Calls `visit(example)` for each of `rows`, fetching them from memory a few ahead.
void for_each_example(const Features& features, RowList rows, FunctionRef<void(const Example&)> visit);

/// One layer of weighted sums. Two classes share one unit, which is above zero for the second.
struct Units {
  Matrix<float> dense;   ///< A padded row for each unit.
  Matrix<float> sparse;  ///< A row for each sparse input; padded, but for a lone unit, which then stays in the cache.
  AlignedVector<float> bias;

  /// All weights are zero.
  explicit Units(const ModelShape& shape);

  size_t count() const { return dense.rows(); }
  size_t inputs() const { return dense.cols() + sparse.rows(); }
  float& weight(size_t unit, size_t input) {
    return input < dense.cols() ? dense(unit, input) : sparse(input - dense.cols(), unit);
  }
  float weight(size_t unit, size_t input) const { return const_cast<Units*>(this)->weight(unit, input); }

  /// Writes each unit's sum to the padded `sums`.
  void sum(const Example& example, float* sums) const;
  /// Adds the padded `steps`, times the example, to each unit. The bias has the input 1.
  void step(const Example& example, const float* steps);
  /// Adds `scale` times the other's weights.
  void add(const Units& other, float scale);

  /// Every weight and bias, with their padding.
  std::array<std::span<float>, 3> parameters();
};

/// How sums become outputs.
enum class Output { identity, sigmoid, softmax };
constexpr auto names_of(Output /*tag*/) { return std::to_array<std::string_view>({"identity", "sigmoid", "softmax"}); }

/// A trained perceptron or delta rule.
struct LinearModel final : Predictor {
  ModelShape shape;
  Units units;
  Output output = Output::identity;
  float sharpness = 1;  ///< Multiplies the sums in a softmax.
  Settings settings;

  explicit LinearModel(const ModelShape& model_shape) : shape(model_shape), units(model_shape) {}
  static LinearModel load(const State& state, const ModelShape& shape);

  /// A column for each output: the first of two classes has the sum 0.
  void sums(const Features& features, RowList rows, MatrixView<float> out) const;
  void predict(const Features& features, RowList rows, MatrixView<float> out) const override;
  State state() const override;
};

}  // namespace spinet::linear
