#pragma once

#include <cstddef>
#include <vector>

#include "spinet/bayes_options.h"
#include "spinet/model.h"

// A model's numbers in the textbook's terms, for those who compute with them.
namespace spinet {

struct DenseLayer {
  std::size_t inputs = 0;
  std::vector<double> weights;  ///< inputs x biases.size().
  std::vector<double> biases;
};

/// The layers of an MLP, a perceptron or a delta rule, with the scaling of inputs and targets folded in: the first
/// takes `Model::inputs()` and then the unnamed ones as they are. Of two classes, the one output is the second's lead.
/// Refuses an ensemble, and a model whose encoder does more than scale.
std::vector<DenseLayer> dense_layers(const Model& model);

enum class ScoreForm { raw, log_softmax, softmax };

/// For each row and class: naive Bayes's log P(class, row), or a linear unit's sum. Refuses other models.
/// The softmax of the former is P(class | row) in double precision, which tells apart rows that a float rounds to 1.
std::vector<double> class_scores(const Model& model, const Table& table, ScoreForm form = ScoreForm::raw,
                                 const Run& run = {});

/// Columns of naive Bayes that share a distribution. Each matrix is classes x cells, or empty. A binned or categorical
/// column has a cell for each value, and any other has one.
struct BayesTerm {
  Distribution distribution = Distribution::gaussian;
  std::vector<std::size_t> starts;  ///< Binned and categorical: each column's first cell, and the end.
  std::vector<double> counts;
  std::vector<double> log_probabilities;  ///< Complement: minus the logarithm for all other classes.
  std::vector<double> means;              ///< Gaussian.
  std::vector<double> variances;          ///< Gaussian, floored. 0 for a constant column, which plays no part.
};

struct BayesParameters {
  std::vector<double> class_weights;
  std::vector<double> log_priors;
  std::vector<BayesTerm> terms;
};

BayesParameters bayes_parameters(const Model& model);

}  // namespace spinet
