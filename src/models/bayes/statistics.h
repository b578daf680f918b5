#pragma once

#include <span>
#include <vector>

#include "core/state.h"
#include "models/bayes/term.h"

namespace spinet {
class Archive;
}

namespace spinet::bayes {

/// A term's sums. Each matrix has a padded row for each class and a column for each cell, or is empty.
struct TermSums {
  Matrix<double> counts;   ///< Gaussian: the weight of the values that are present.
  Matrix<double> gaps;     ///< Bernoulli: the weight of those that are missing.
  Matrix<double> means;    ///< Gaussian.
  Matrix<double> squares;  ///< Gaussian: the sum of squared deviations from the mean.

  TermSums(const Term& term, size_t classes);
};

/// All that naive Bayes keeps of its training rows. Adding rows in any batches gives the same sums, up to rounding.
class Statistics {
 public:
  Statistics(std::vector<Term> terms, size_t classes);

  /// Refuses a state that does not cover inputs of these widths.
  Statistics(const State& state, size_t classes, std::span<const size_t> input_cols);
  void save(State& state) const;

  /// Adds rows, and makes room for the new categories and words of their inputs.
  void add(const Batch& batch);

  /// Adds the rows that `other` has seen. It started with equal terms and classes.
  void merge(Statistics other);
  /// Writes, or reads over statistics that started alike.
  friend void transfer(Archive& archive, Statistics& statistics);

  /// Makes room for new classes: the present class k becomes `places[k]`.
  void move_classes(std::span<const size_t> places, size_t classes);

  size_t classes() const { return class_weights_.size(); }
  std::span<const double> class_weights() const { return class_weights_; }
  std::span<const Term> terms() const { return terms_; }
  const TermSums& sums(size_t term) const { return sums_[term]; }

 private:
  /// Gives each categorical feature of a term at least so many cells, or its text so many words.
  void make_room(size_t term, std::span<const size_t> categories, size_t words);

  std::vector<Term> terms_;
  std::vector<TermSums> sums_;
  std::vector<double> class_weights_;
};

}  // namespace spinet::bayes
