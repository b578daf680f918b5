#pragma once

#include <cstddef>

#include "spinet/choices.h"

namespace spinet::kernels {

/// The constants of one step of an update rule: w <- shrink * w + change(gradient + l2 * w).
struct Step {
  Optimizer rule = Optimizer::sgd;
  float rate = 0;  ///< For Adam, with its bias corrections folded in. For Rprop, the first step size.
  float l2 = 0;
  float shrink = 1;  ///< Decoupled decay.
  float beta1 = 0;   ///< Momentum, or the decay of Adam's first moment.
  float beta2 = 0;
  float epsilon = 0;
};

/// What a rule remembers of each weight, laid out as the weights are and zero at first. A rule may use neither.
struct Moments {
  float* first = nullptr;
  float* second = nullptr;
};

constexpr std::size_t moments_needed(Optimizer rule) {
  return rule == Optimizer::sgd ? 0 : (rule == Optimizer::momentum ? 1 : 2);
}

}  // namespace spinet::kernels
