#pragma once

#include <vector>

#include "core/archive.h"
#include "kernels/rows.h"
#include "train/examples.h"

namespace spinet::mlp {

/// Memory for the moments of an update rule.
class MomentStore {
 public:
  MomentStore(Optimizer rule, size_t size)
      : first_(kernels::moments_needed(rule) > 0 ? size : 0), second_(kernels::moments_needed(rule) > 1 ? size : 0) {}

  kernels::Moments view() { return {first_.data(), second_.data()}; }
  void clear() {
    std::fill(first_.begin(), first_.end(), 0.0F);
    std::fill(second_.begin(), second_.end(), 0.0F);
  }
  void transfer(Archive& archive) { archive(std::span(first_), std::span(second_)); }

 private:
  AlignedVector<float> first_;
  AlignedVector<float> second_;
};

/// Trains the rows of weights that sparse inputs look up. With few of them, every row takes every step, exactly as if
/// the inputs were dense. With many, only the rows that a batch touched do, and the penalties wait for `settle`.
class SparseUpdater {
 public:
  SparseUpdater(Matrix<float>& table, const Features& features, Optimizer rule);

  void add_gradient(RowList rows, MatrixView<const float> deltas);
  void step(const kernels::Step& step, float knot_rate);
  void settle();
  void forget() { moments_.clear(); }
  void transfer(Archive& archive, bool has_gradients);

  /// The work of a step, in multiply-adds or their like.
  size_t cost(size_t batch_rows) const;

 private:
  Matrix<float>* table_;
  const Features* features_;
  Matrix<float> gradients_;
  MomentStore moments_;
  bool lazy_ = false;
  std::vector<std::uint32_t> due_;  // the rows that the next step takes, knots apart
  std::vector<std::uint8_t> is_listed_;
  double owed_shrink_ = 1;
};

}  // namespace spinet::mlp
