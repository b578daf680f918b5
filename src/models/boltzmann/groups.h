#pragma once

#include <algorithm>
#include <span>

// One unit of a group is on, with odds of exp(its input). The exponentials of many groups are taken in one call of the
// kernel, between these two steps.
namespace spinet::boltzmann {

/// Subtracts the largest input, so that no weight overflows, and returns it.
inline float subtract_peak(std::span<float> inputs) {
  float peak = inputs[0];
  for (const float input : inputs) peak = std::max(peak, input);
  for (float& input : inputs) input -= peak;
  return peak;
}

/// The unit that a uniform number picks. It counts rather than searches, which no branch could predict.
inline std::size_t pick_unit(std::span<float> weights, double uniform) {
  float sum = 0;
  for (float& weight : weights) weight = sum += weight;
  const auto mark = static_cast<float>(uniform * sum);
  return std::count_if(weights.begin(), weights.end() - 1, [mark](float below) { return below <= mark; });
}

}  // namespace spinet::boltzmann
