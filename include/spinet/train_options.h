#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spinet/bayes_options.h"
#include "spinet/boltzmann_options.h"
#include "spinet/choices.h"
#include "spinet/columns.h"
#include "spinet/hopfield_options.h"
#include "spinet/option.h"

namespace spinet {

class Model;
struct Table;

/// What to train, and how. The recipe chooses whatever is unset. An option that the model does not use is an error.
struct TrainOptions {
  ColumnOptions columns;
  std::string model;  ///< "mlp" (if unset), "bayes", "perceptron", "delta", "hopfield", "boltzmann" or "rbm".
  std::optional<Recipe> recipe;
  std::optional<Effort> effort;

  std::optional<std::vector<std::size_t>> hidden;  ///< Units in each hidden layer.
  std::optional<Activation> activation;
  std::string init;                     ///< "lecun", "glorot", "he", "normal" or "uniform:R".
  std::optional<std::size_t> ensemble;  ///< Nets whose outputs are averaged.

  std::optional<Loss> loss;
  std::optional<Optimizer> optimizer;
  std::optional<double> learning_rate;
  std::optional<Schedule> schedule;
  std::optional<double> momentum;
  std::optional<std::size_t> batch_size;
  std::optional<std::size_t> epochs;

  std::optional<double> l2;
  std::optional<double> weight_decay;
  std::optional<double> dropout;
  std::vector<std::string> class_weight;  ///< {"balanced"}, or items such as "spam=5".

  std::optional<double> validation_split;  ///< The share of rows held out to choose the best epoch.
  std::optional<std::size_t> patience;     ///< Stop after this many epochs without a better validation; 0: never.
  std::optional<double> checkpoint_every;  ///< Seconds. Unset: 60.

  std::optional<PerceptronForm> form;
  std::optional<double> target_error;  ///< The delta rule stops once an epoch's total squared error is under this.
  BayesOptions bayes;
  BoltzmannOptions boltzmann;
  HopfieldOptions hopfield;

  std::span<const std::uint32_t> rows;  ///< Use only these rows of the table, given in ascending order. Empty: all.
  const Table* validation = nullptr;    ///< Validate on these rows instead of a split.
  const Table* test = nullptr;          ///< Measured after each epoch; never steers training.
  /// Go on from this model, with its columns and encoders. A checkpoint finishes its own run, with that run's options.
  const Model* resume = nullptr;
  std::string checkpoint;  ///< Unless empty, a supervised model that trains in epochs saves its state in this file.

  /// Called before training starts, with what was decided for each column.
  std::function<void(std::span<const ColumnSummary>)> on_columns;
};

/// The fields from `model` up to `rows`, by name.
std::vector<Option> options_of(TrainOptions& options);

}  // namespace spinet
