#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spinet/choices.h"
#include "spinet/model.h"

namespace spinet {

struct CompareOptions {
  ColumnOptions columns;
  std::optional<std::size_t> folds;  ///< Unset: 5.
  std::vector<std::string> models;   ///< Unset: every supervised model that fits the task.
  std::optional<Effort> effort;      ///< Of the multilayer perceptron.
  bool train_best = false;           ///< Train the best model on all rows.

  /// Called before training starts, with what each column is in the whole table.
  std::function<void(std::span<const ColumnSummary>)> on_columns;
};

/// The fields from `folds` to `effort`, by name.
std::vector<Option> options_of(CompareOptions& options);

/// One model's means over the folds. Times are those of one thread.
struct Standing {
  std::string model;  ///< Or "baseline": always the majority class, or the mean.
  double error = 0;
  double spread = 0;  ///< The standard deviation of `errors`.
  std::vector<double> errors;
  double train_seconds = 0;
  double predict_seconds_per_row = 0;
  std::size_t bytes = 0;  ///< Of the model file.
};

struct Comparison {
  Task task = Task::classification;  ///< The error is the share of wrong classes, or the RMSE.
  std::size_t rows = 0;
  std::size_t folds = 0;
  std::vector<Standing> ranking;  ///< Best first.
  std::string best;               ///< The first that is not the baseline.
  std::optional<Model> model;     ///< With `train_best`.
};

/// Cross-validates the models in parallel, on the same folds. Columns and encoders are fitted inside each fold.
Comparison compare(const Table& data, const CompareOptions& options = {}, const Run& run = {});

}  // namespace spinet
