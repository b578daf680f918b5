#include "train/metrics.h"

#include <algorithm>
#include <cmath>

namespace spinet {
namespace {

constexpr float kLeastProbability = 1e-15F;  // keeps the log-loss of a certain mistake finite

}  // namespace

std::int32_t best_class(std::span<const float> probabilities) {
  std::int32_t best = 0;
  float highest = probabilities[0];  // std::max_element reads it again at each step, and is five times as slow
  for (std::int32_t k = 1; k < std::ssize(probabilities); ++k) {
    best = probabilities[k] > highest ? k : best;
    highest = std::max(highest, probabilities[k]);
  }
  return best;
}

void Tally::add(MatrixView<const float> outputs, RowList rows) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const double weight = answers_->weight(rows[i]);
    weight_ += weight;
    if (answers_->is_classification()) {
      const std::int32_t label = answers_->classes[rows[i]];
      const float p = label < 0 ? 0 : outputs(i, label);
      double square = 1 - 2.0 * p;
      for (const double q : outputs[i]) square += q * q;
      squares_ += weight * square;
      right_ += best_class(outputs[i]) == label ? weight : 0;
      log_loss_ -= weight * std::log(std::max(p, kLeastProbability));
    } else {
      truth_sums_.resize(outputs.cols);
      for (size_t t = 0; t < outputs.cols; ++t) {
        const double truth = answers_->values(rows[i], t);
        truth_sums_[t] += weight * truth;
        truth_squares_ += weight * truth * truth;
        const double residual = outputs(i, t) - truth;
        const double square = weight * residual * residual / static_cast<double>(outputs.cols);
        squares_ += square;
        unit_squares_ += square * answers_->units[t] * answers_->units[t];
      }
    }
  }
}

void Tally::add(const Tally& other) {
  weight_ += other.weight_;
  squares_ += other.squares_;
  unit_squares_ += other.unit_squares_;
  right_ += other.right_;
  log_loss_ += other.log_loss_;
  truth_squares_ += other.truth_squares_;
  truth_sums_.resize(std::max(truth_sums_.size(), other.truth_sums_.size()));
  for (size_t t = 0; t < other.truth_sums_.size(); ++t) truth_sums_[t] += other.truth_sums_[t];
}

Figures Tally::figures() const {
  if (!answers_->is_classification()) {
    Figures figures{{"rmse", std::sqrt(unit_squares_ / weight_)}};
    double spread = truth_squares_;
    for (const double sum : truth_sums_) spread -= sum * sum / weight_;
    if (spread > 1e-9 * weight_) figures["r2"] = 1 - squares_ * static_cast<double>(truth_sums_.size()) / spread;
    return figures;
  }
  return {{"accuracy", right_ / weight_},
          {"error", (weight_ - right_) / weight_},
          {"log_loss", log_loss_ / weight_},
          {"brier", score()}};
}

}  // namespace spinet
