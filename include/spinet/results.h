#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace spinet {

/// Measures by name. Classification: accuracy, error, log_loss, brier, auc. Regression: rmse, mae, r2.
/// Boltzmann machines: log_likelihood, log_partition, and standard_error where those are estimates.
using Figures = std::map<std::string, double>;

/// A model's answers, one row after another.
struct Predictions {
  std::size_t rows = 0;
  std::size_t cols = 0;               ///< The number of classes, of targets, or of features.
  std::vector<std::int32_t> classes;  ///< Classification: for each row, an index into the model's labels.
  std::vector<float> probabilities;   ///< Classification, and an unsupervised model's features: rows x cols.
  std::vector<double> values;         ///< Regression: rows x cols.
};

struct ClassResult {
  std::string label;
  std::size_t rows = 0;
  std::optional<double> precision;  ///< Unset for a class that was never predicted.
  std::optional<double> recall;     ///< Unset for a class without rows.
  /// Its row of the confusion matrix: how often each class was the answer. Past 1,000 classes it is empty, and the
  /// evaluation has the listing "mistakes".
  std::vector<std::size_t> predicted;
};

struct TargetResult {
  std::string name;
  Figures figures;
};

/// A table that is particular to one kind of model, such as a Boltzmann machine's couplings.
struct Listing {
  using Cell = std::variant<double, std::string>;

  std::string name;  ///< In snake case.
  std::vector<std::string> header;
  std::vector<std::vector<Cell>> rows;  ///< The most telling ones first.
};

/// How well a model does on rows whose answers are known.
struct Evaluation {
  std::size_t rows = 0;
  Figures figures;
  std::vector<ClassResult> classes;
  std::vector<TargetResult> targets;
  std::string method;  ///< How the figures were found, where there are several ways: "exact", for one.
  std::vector<Listing> listings;
};

struct Epoch {
  std::size_t number = 0;  ///< From 1.
  double learning_rate = 0;
  double loss = 0;  ///< The mean over the epoch's rows, each as it was met. Regression targets are standardised.
  Figures training;
  Figures validation;
  Figures test;
};

/// What happened in training.
struct History {
  std::size_t rows = 0;  ///< Trained on.
  std::size_t validation_rows = 0;
  std::vector<Epoch> epochs;
  std::size_t kept_epoch = 0;  ///< The epoch whose weights the model has.
  bool interrupted = false;
};

}  // namespace spinet
