#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "train/metrics.h"
#include "train/ranking.h"

// Every measure of a model, from its answers to one run of rows after another. How the rows are cut changes no bit.
// In `add`, row `rows[i]` of the truth has the answers in row `rows[i] - first`.
namespace spinet {

class ClassMeasures {
 public:
  /// `memory` is for the scores that AUC needs.
  ClassMeasures(std::span<const std::string> labels, size_t memory);
  ClassMeasures(const ClassMeasures&) = delete;
  ClassMeasures& operator=(const ClassMeasures&) = delete;

  void add(const Predictions& answers, size_t first, std::span<const std::int32_t> truth, RowList rows);

  /// AUC is the mean over the classes, each against the rest.
  Evaluation result() &&;

 private:
  void report_mistakes();

  Evaluation result_;
  Answers truth_;
  Tally tally_{truth_};
  std::vector<size_t> answered_;
  std::vector<size_t> right_;
  std::unordered_map<size_t, size_t> mistakes_;  // by truth * classes + answer
  Ranking ranking_;
};

class ValueMeasures {
 public:
  explicit ValueMeasures(std::span<const std::string> names) : names_(names), sums_(names.size()) {}

  void add(const Predictions& answers, size_t first, MatrixView<const double> truth, RowList rows);

  /// With several targets, errors are pooled and R^2 is their mean.
  Evaluation result() const;

 private:
  struct Sums {
    double origin = 0;  // the first value, so that a large constant part costs no digits
    double mean = 0;
    double spread = 0;
    double squares = 0;
    double absolute = 0;
  };

  std::span<const std::string> names_;
  std::vector<Sums> sums_;
  size_t rows_ = 0;
};

}  // namespace spinet
