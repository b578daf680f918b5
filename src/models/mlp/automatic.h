#pragma once

#include "models/mlp/recipe.h"

// The automatic recipe: RealMLP (Holzmueller, Grinsztajn and Steinwart, 2024) cut down to run in a moment, with
// piecewise-linear knots on every number and a few small nets, each validated on other rows. It reads only the
// data's shape.
namespace spinet::mlp {

DataPlan automatic_data_plan(const TrainOptions& options, const DataOutline& data);
Plan automatic_plan(const FitJob& job, Effort effort);

/// Adam moves every weight by about the rate, so a unit's sum moves with its fan-in: wide layers take smaller steps.
RateFactors automatic_rates(const Plan& plan);

}  // namespace spinet::mlp
