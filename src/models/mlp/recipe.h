#pragma once

#include <string>
#include <vector>

#include "models/feature_model.h"
#include "models/mlp/trainer.h"
#include "train/loop.h"

namespace spinet::mlp {

/// Everything that decides how a net is trained, with nothing left open.
struct Plan {
  Recipe recipe = Recipe::plain;
  std::vector<size_t> hidden;
  Activation activation = Activation::relu;
  std::string init;         ///< Empty for the automatic recipe's own start.
  double input_fan_in = 0;  ///< Of the first layer, as its start counts it.
  Descent descent;
  LoopOptions loop;
  bool calibrate = false;
};

/// The options that the user gave, then those of a resumed model, checked. What is still unset is the recipe's.
TrainOptions given_options(const TrainOptions& options, const State* resumed);

DataPlan plan_data(const TrainOptions& options, const DataOutline& data, const State* resumed);
Plan plan_training(const FitJob& job, const TrainOptions& options);

/// What a model file says of its training, under the names of the options.
Settings settings_of(const Plan& plan, size_t nets);

}  // namespace spinet::mlp
