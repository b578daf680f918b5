#pragma once

#include <vector>

#include "models/bayes/statistics.h"

namespace spinet::bayes {

/// How sums become probabilities.
struct Estimation {
  double smoothing = 1;
  double variance_floor = 1e-9;
  std::vector<double> priors;  ///< One for each class, on any scale. Empty: the classes' shares.
};

/// A term's log-likelihood for class k, in a form that any graph of operations can express:
///   Gaussian:   sum over the present features of  constants(k, j) - (x_j * scales(k, j) + shifts(k, j))^2
///   otherwise:  sum over the present features of  constants(k, j),  plus the sum over cells of  x_c * weights(k, c)
/// where x_c is a count, or 1 for a Bernoulli feature that is on and for the bin or category that a value falls in.
struct Likelihood {
  Matrix<double> constants;  ///< Empty but for Gaussian and Bernoulli terms.
  Matrix<double> scales;
  Matrix<double> shifts;
  Matrix<double> weights;
  AlignedVector<double> weights_by_cell;  ///< The transpose, for sparse rows.
};

/// Naive Bayes, ready to predict. It never changes, and any thread may use it.
class Classifier {
 public:
  Classifier(Statistics statistics, Estimation estimation);

  /// Refuses a state that does not have these classes and inputs.
  static Classifier load(const State& state, size_t classes, std::span<const size_t> input_cols);
  State state() const;

  /// Writes log P(class) + log P(row | class) to rows padded by `kernels::padded_doubles`. Runs on the calling thread.
  void log_joint(Inputs inputs, RowList rows, MatrixView<double> scores) const;

  /// Writes probabilities to the padded rows of `out`. Runs on the calling thread.
  void predict(Inputs inputs, RowList rows, MatrixView<float> out) const;

  /// Calls `visit(column, nats)` with each column's part in the log-odds of class `chosen` against `rival`, for one
  /// row. The words that a row lacks are passed over.
  void weigh_evidence(Inputs inputs, std::uint32_t row, size_t chosen, size_t rival,
                      FunctionRef<void(const Slice&, double)> visit) const;

  const Statistics& statistics() const { return statistics_; }
  const Estimation& estimation() const { return estimation_; }
  std::span<const double> log_priors() const { return log_priors_; }
  const Likelihood& likelihood(size_t term) const { return likelihoods_[term]; }

 private:
  Statistics statistics_;
  Estimation estimation_;
  std::vector<double> log_priors_;
  std::vector<Likelihood> likelihoods_;
  std::vector<double> start_;  // the log prior and every constant; those of missing values are taken back
};

}  // namespace spinet::bayes
