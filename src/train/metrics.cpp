#include "train/metrics.h"

#include <algorithm>
#include <cmath>

#include "core/threads.h"

namespace spinet {
namespace {

constexpr float kLeastProbability = 1e-15F;  // keeps the log-loss of a certain mistake finite

/// The chance that a row of the class outranks one of another, ties counting half (Mann and Whitney).
double area_under_roc(MatrixView<const float> probabilities, std::span<const std::int32_t> truth, RowList rows,
                      std::int32_t label) {
  std::vector<float> inside;
  for (const size_t row : rows) {
    if (truth[row] == label) inside.push_back(probabilities(row, label));
  }
  std::sort(inside.begin(), inside.end());
  double wins = 0;
  for (const size_t row : rows) {
    if (truth[row] == label) continue;
    const auto [tied, above] = std::equal_range(inside.begin(), inside.end(), probabilities(row, label));
    wins += static_cast<double>(inside.end() - above) + static_cast<double>(above - tied) / 2;
  }
  return wins / static_cast<double>(inside.size()) / static_cast<double>(rows.size() - inside.size());
}

void add_auc(Evaluation& result, MatrixView<const float> probabilities, std::span<const std::int32_t> truth,
             RowList rows) {
  std::vector<std::int32_t> present;
  for (size_t label = result.classes.size() == 2 ? 1 : 0; label < result.classes.size(); ++label) {
    if (result.classes[label].rows > 0 && result.classes[label].rows < rows.size()) present.push_back(label);
  }
  std::vector<double> areas(present.size());
  parallel_for(present.size(), [&](size_t i) { areas[i] = area_under_roc(probabilities, truth, rows, present[i]); });
  for (const double area : areas) result.figures["auc"] += area / static_cast<double>(areas.size());
}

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

Evaluation evaluate_classes(MatrixView<const float> probabilities, std::span<const std::int32_t> truth, RowList rows,
                            std::span<const std::string> labels) {
  Evaluation result{.rows = rows.size()};
  for (const std::string& label : labels) {
    result.classes.push_back({.label = label, .predicted = std::vector<size_t>(labels.size())});
  }
  const Answers answers{.outputs = labels.size(), .classes = truth};
  Tally tally(answers);
  std::vector<size_t> answered(labels.size());
  for (const std::uint32_t& row : rows) {
    tally.add(probabilities.slice_rows(row, 1), {&row, 1});
    const std::int32_t answer = best_class(probabilities[row]);
    ++answered[answer];
    if (truth[row] < 0) continue;
    ++result.classes[truth[row]].rows;
    ++result.classes[truth[row]].predicted[answer];
  }
  for (size_t label = 0; label < labels.size(); ++label) {
    ClassResult& entry = result.classes[label];
    const auto right = static_cast<double>(entry.predicted[label]);
    if (answered[label] > 0) entry.precision = right / static_cast<double>(answered[label]);
    if (entry.rows > 0) entry.recall = right / static_cast<double>(entry.rows);
  }
  result.figures = tally.figures();
  add_auc(result, probabilities, truth, rows);
  return result;
}

Evaluation evaluate_values(MatrixView<const double> values, MatrixView<const double> truth, RowList rows,
                           std::span<const std::string> names) {
  Evaluation result{.rows = rows.size()};
  const auto count = static_cast<double>(rows.size());
  const auto targets = static_cast<double>(names.size());
  double pooled_squares = 0;
  for (size_t t = 0; t < names.size(); ++t) {
    const double origin = truth(rows[0], t);  // so that a constant target has no spread at all
    double mean = 0;
    for (const size_t row : rows) mean += (truth(row, t) - origin) / count;
    double squares = 0;
    double absolute = 0;
    double spread = 0;
    for (const size_t row : rows) {
      const double residual = values(row, t) - truth(row, t);
      squares += residual * residual;
      absolute += std::abs(residual);
      spread += std::pow(truth(row, t) - origin - mean, 2);
    }
    const double r2 = spread > 0 ? 1 - squares / spread : static_cast<double>(squares == 0);
    result.targets.push_back({names[t], {{"rmse", std::sqrt(squares / count)}, {"mae", absolute / count}, {"r2", r2}}});
    pooled_squares += squares;
    result.figures["mae"] += absolute / count / targets;
    result.figures["r2"] += r2 / targets;
  }
  result.figures["rmse"] = std::sqrt(pooled_squares / count / targets);
  return result;
}

}  // namespace spinet
