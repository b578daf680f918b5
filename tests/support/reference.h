#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/step.h"

// The textbook formulas, in double precision.
namespace spinet::testing {

inline double reference_activation(Activation function, double x) {
  switch (function) {
    case Activation::relu:
      return std::max(x, 0.0);
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::tanh:
      return std::tanh(x);
    case Activation::silu:
      return x / (1 + std::exp(-x));
    default:
      return x;
  }
}

/// `targets` is one-hot where there are `classes`.
inline double reference_loss(Loss loss, const std::vector<double>& logits, const std::vector<double>& targets,
                             bool classes) {
  double normaliser = 0;
  for (const double z : logits) normaliser += std::exp(z);
  double sum = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    const double y = classes ? reference_activation(Activation::sigmoid, logits[i]) : logits[i];
    const double t = targets[i];
    const double gap = std::abs(y - t);
    if (loss == Loss::cross_entropy) sum -= t * std::log(std::exp(logits[i]) / normaliser);
    if (loss == Loss::binary_cross_entropy) sum -= t * std::log(y) + (1 - t) * std::log(1 - y);
    if (loss == Loss::mse) sum += gap * gap / 2;
    if (loss == Loss::mae) sum += gap;
    if (loss == Loss::huber) sum += gap <= 1 ? gap * gap / 2 : gap - 0.5;
  }
  return sum;
}

/// One weight under an update rule.
struct ReferenceWeight {
  double value = 0;
  double first = 0;
  double second = 0;

  void step(const kernels::Step& s, double gradient) {
    gradient += s.l2 * value;
    value *= s.shrink;
    if (s.rule == Optimizer::sgd) {
      value -= s.rate * gradient;
    } else if (s.rule == Optimizer::momentum) {
      first = s.beta1 * first + gradient;
      value -= s.rate * first;
    } else if (s.rule == Optimizer::adam) {
      first = s.beta1 * first + (1 - s.beta1) * gradient;
      second = s.beta2 * second + (1 - s.beta2) * gradient * gradient;
      value -= s.rate * first / (std::sqrt(second) + s.epsilon);
    } else {
      if (second == 0) second = s.rate;
      if (first * gradient > 0) second *= 1.2;
      if (first * gradient < 0) second *= 0.5;
      first = first * gradient < 0 ? 0 : gradient;
      if (first != 0) value -= std::copysign(second, first);
    }
  }
};

}  // namespace spinet::testing
