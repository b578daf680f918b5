#include "train/measures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace spinet {

ClassMeasures::ClassMeasures(std::span<const std::string> labels, size_t memory)
    : truth_{.outputs = labels.size()},
      answered_(labels.size()),
      right_(labels.size()),
      ranking_(labels.size(), memory) {
  for (const std::string& label : labels) result_.classes.push_back({.label = label});
}

void ClassMeasures::add(const Predictions& answers, size_t first, std::span<const std::int32_t> truth, RowList rows) {
  const MatrixView<const float> probabilities{answers.probabilities.data(), answers.rows, answers.cols};
  truth_.classes = truth;
  result_.rows += rows.size();
  for (const std::uint32_t& row : rows) {
    tally_.add(probabilities.slice_rows(row - first, 1), {&row, 1});
    const std::int32_t answer = answers.classes[row - first];
    ++answered_[answer];
    if (truth[row] < 0) continue;
    ++result_.classes[truth[row]].rows;
    if (answer == truth[row]) {
      ++right_[answer];
    } else {
      ++mistakes_[truth[row] * right_.size() + answer];
    }
  }
  ranking_.add(probabilities, first, truth, rows);
}

// A matrix grows with the square of the classes, so for many only the mistakes that were made are listed.
void ClassMeasures::report_mistakes() {
  constexpr size_t kMostMatrixClasses = 1000;
  std::vector<ClassResult>& classes = result_.classes;
  const size_t count = classes.size();
  if (count <= kMostMatrixClasses) {
    for (size_t label = 0; label < count; ++label) {
      classes[label].predicted.resize(count);
      classes[label].predicted[label] = right_[label];
    }
    for (const auto& [cell, rows] : mistakes_) classes[cell / count].predicted[cell % count] = rows;
    return;
  }
  std::vector<std::pair<size_t, size_t>> cells(mistakes_.begin(), mistakes_.end());
  std::ranges::sort(
      cells, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  Listing& listing = result_.listings.emplace_back(Listing{"mistakes", {"truth", "answer", "rows"}});
  for (const auto& [cell, rows] : cells)
    listing.rows.push_back({classes[cell / count].label, classes[cell % count].label, static_cast<double>(rows)});
}

Evaluation ClassMeasures::result() && {
  report_mistakes();
  std::vector<size_t> ranked;
  for (size_t label = 0; label < answered_.size(); ++label) {
    ClassResult& entry = result_.classes[label];
    const auto right = static_cast<double>(right_[label]);
    if (answered_[label] > 0) entry.precision = right / static_cast<double>(answered_[label]);
    if (entry.rows > 0) entry.recall = right / static_cast<double>(entry.rows);
    if (entry.rows > 0 && entry.rows < result_.rows && (label > 0 || answered_.size() != 2)) ranked.push_back(label);
  }
  result_.figures = tally_.figures();
  if (ranked.empty()) return std::move(result_);
  const Ranking::Area area = ranking_.mean_area(ranked);
  result_.figures["auc"] = area.value;
  if (!ranking_.is_exact()) {
    result_.method =
        fmt::format("AUC from histograms, off by {:.2g} at most; with more --memory it is exact", area.doubt);
  }
  return std::move(result_);
}

// The spread is updated as in Welford (1962).
void ValueMeasures::add(const Predictions& answers, size_t first, MatrixView<const double> truth, RowList rows) {
  for (const size_t row : rows) {
    const double share = 1 / static_cast<double>(++rows_);
    for (size_t t = 0; t < sums_.size(); ++t) {
      Sums& sums = sums_[t];
      if (rows_ == 1) sums.origin = truth(row, t);
      const double value = truth(row, t) - sums.origin;
      const double step = value - sums.mean;
      sums.mean += step * share;
      sums.spread += step * (value - sums.mean);
      const double residual = answers.values[(row - first) * answers.cols + t] - truth(row, t);
      sums.squares += residual * residual;
      sums.absolute += std::abs(residual);
    }
  }
}

Evaluation ValueMeasures::result() const {
  Evaluation result{.rows = rows_};
  const auto count = static_cast<double>(rows_);
  const auto targets = static_cast<double>(sums_.size());
  double pooled_squares = 0;
  for (size_t t = 0; t < sums_.size(); ++t) {
    const Sums& sums = sums_[t];
    const double r2 = sums.spread > 0 ? 1 - sums.squares / sums.spread : static_cast<double>(sums.squares == 0);
    result.targets.push_back(
        {names_[t], {{"rmse", std::sqrt(sums.squares / count)}, {"mae", sums.absolute / count}, {"r2", r2}}});
    pooled_squares += sums.squares;
    result.figures["mae"] += sums.absolute / count / targets;
    result.figures["r2"] += r2 / targets;
  }
  result.figures["rmse"] = std::sqrt(pooled_squares / count / targets);
  return result;
}

}  // namespace spinet
