#pragma once

#include "models/feature_model.h"

namespace spinet::linear {

/// Rosenblatt's perceptron.
extern const FeatureModel kPerceptron;

/// Widrow and Hoff's delta rule.
extern const FeatureModel kDelta;

}  // namespace spinet::linear
