#pragma once

#include <cstdint>
#include <limits>
#include <span>

// Rows of pixels and the like, on their way to binary units.
namespace spinet::kernels {

/// The finite values of some rows, together with 0.
struct ShadeRange {
  float low = 0;
  float high = 0;
  float least_positive = std::numeric_limits<float>::max();
};
void widen_range(std::span<const float> values, ShadeRange& range);
void widen_range(std::span<const std::uint8_t> values, ShadeRange& range);

struct Thresholded {
  float largest = 0;
  bool has_gaps = false;
};

/// Writes 1 for a value above `threshold` >= 0, `unknown` for one that is not finite, and else 0.
Thresholded threshold_row(std::span<const float> values, float threshold, std::uint8_t unknown, std::uint8_t* units);
Thresholded threshold_row(std::span<const std::uint8_t> values, float threshold, std::uint8_t unknown,
                          std::uint8_t* units);

}  // namespace spinet::kernels
