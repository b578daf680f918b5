#pragma once

#include <cmath>

#include "kernels/step.h"

namespace spinet {

/// An update rule with its constants.
struct UpdateRule {
  Optimizer optimizer = Optimizer::sgd;
  double momentum = 0.9;  ///< Adam's first decay too.
  double beta2 = 0.999;
  double l2 = 0;
  double weight_decay = 0;  ///< Decoupled (Loshchilov and Hutter, 2019): each step multiplies by 1 - rate * decay.

  /// The constants of step `number`, counted from 1.
  kernels::Step step(double rate, std::size_t number) const {
    double corrected = rate;
    double epsilon = 1e-8;
    if (optimizer == Optimizer::adam) {
      const double second = std::sqrt(1 - std::pow(beta2, number));
      corrected *= second / (1 - std::pow(momentum, number));
      epsilon *= second;
    }
    return {.rule = optimizer,
            .rate = static_cast<float>(corrected),
            .l2 = static_cast<float>(l2),
            .shrink = static_cast<float>(1 - rate * weight_decay),
            .beta1 = static_cast<float>(momentum),
            .beta2 = static_cast<float>(beta2),
            .epsilon = static_cast<float>(epsilon)};
  }
};

}  // namespace spinet
