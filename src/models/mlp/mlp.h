#pragma once

#include "models/feature_model.h"

namespace spinet::mlp {

/// The multilayer perceptron.
extern const FeatureModel kModel;

}  // namespace spinet::mlp
