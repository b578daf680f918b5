#pragma once

#include <span>
#include <vector>

#include "spinet/results.h"
#include "train/examples.h"

namespace spinet {

/// The class with the highest probability; the first of equals.
std::int32_t best_class(std::span<const float> probabilities);

/// Weighted sums over rows of outputs: probabilities, or standardised values.
class Tally {
 public:
  explicit Tally(const Answers& answers) : answers_(&answers) {}

  /// Output row i answers `rows[i]`.
  void add(MatrixView<const float> outputs, RowList rows);
  void add(const Tally& other);

  /// The mean squared error of the outputs: Brier's score for classes. It ranks epochs and losses. Unlike the
  /// log-loss it is not ruled by a few confident mistakes, and unlike the error rate it is smooth.
  double score() const { return squares_ / weight_; }
  Figures figures() const;
  bool empty() const { return weight_ == 0; }

 private:
  const Answers* answers_;
  double weight_ = 0;
  double squares_ = 0;
  double unit_squares_ = 0;
  double right_ = 0;
  double log_loss_ = 0;
  double truth_squares_ = 0;
  std::vector<double> truth_sums_;
};

}  // namespace spinet
