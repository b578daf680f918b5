#include "kernels/shades.h"

#include <algorithm>
#include <bit>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/shades.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// Plain loops over integers, which the compiler turns into each target's vectors. Floats that are not negative are
// ordered as their bits are.
HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kSignBit = 0x80000000;
constexpr std::uint32_t kInfinityBits = 0x7f800000;

/// A float's bits, or 0 if it is not finite.
HWY_INLINE std::uint32_t finite_bits(float value) {
  const auto bits = __builtin_bit_cast(std::uint32_t, value);
  return (bits & kInfinityBits) == kInfinityBits ? 0 : bits;
}

}  // namespace

void widen_by_floats(std::span<const float> values, ShadeRange& range) {
  std::uint32_t lowest = kSignBit;
  std::int32_t highest = 0;
  std::uint32_t below_least = kInfinityBits - 1;  // 0 wraps around, and so never counts
  for (const float value : values) {
    const std::uint32_t bits = finite_bits(value);
    lowest = std::max(lowest, bits);
    highest = std::max(highest, static_cast<std::int32_t>(bits));
    below_least = std::min(below_least, bits - 1);
  }
  range = {std::min(range.low, std::bit_cast<float>(lowest)), std::max(range.high, std::bit_cast<float>(highest)),
           std::min(range.least_positive, std::bit_cast<float>(below_least + 1))};
}

void widen_by_bytes(std::span<const std::uint8_t> values, ShadeRange& range) {
  std::uint8_t highest = 0;
  std::uint8_t below_least = UINT8_MAX;
  for (const std::uint8_t value : values) {
    highest = std::max(highest, value);
    below_least = std::min(below_least, static_cast<std::uint8_t>(value - 1));
  }
  range.high = std::max<float>(range.high, highest);
  range.least_positive = std::min(range.least_positive, static_cast<float>(below_least + 1));
}

Thresholded threshold_floats(std::span<const float> values, float threshold, std::uint8_t unknown,
                             std::uint8_t* HWY_RESTRICT units) {
  std::int32_t highest = 0;
  std::uint32_t gaps = 0;
  const auto bar = std::bit_cast<std::int32_t>(threshold);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto bits = __builtin_bit_cast(std::int32_t, values[i]);
    const std::int32_t gap = (bits & kInfinityBits) == kInfinityBits ? -1 : 0;
    units[i] = static_cast<std::uint8_t>((gap & unknown) | (~gap & static_cast<int>(bits > bar)));
    highest = std::max(highest, bits & ~gap);
    gaps |= gap;
  }
  return {std::bit_cast<float>(highest), gaps != 0};
}

Thresholded threshold_bytes(std::span<const std::uint8_t> values, float threshold, std::uint8_t* HWY_RESTRICT units) {
  const auto bar = static_cast<std::uint8_t>(std::min<float>(threshold, UINT8_MAX));
  std::uint8_t highest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    units[i] = values[i] > bar ? 1 : 0;
    highest = std::max(highest, values[i]);
  }
  return {static_cast<float>(highest)};
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(widen_by_floats);
HWY_EXPORT(widen_by_bytes);
HWY_EXPORT(threshold_floats);
HWY_EXPORT(threshold_bytes);

void widen_range(std::span<const float> values, ShadeRange& range) {
  HWY_DYNAMIC_DISPATCH(widen_by_floats)(values, range);
}

void widen_range(std::span<const std::uint8_t> values, ShadeRange& range) {
  HWY_DYNAMIC_DISPATCH(widen_by_bytes)(values, range);
}

Thresholded threshold_row(std::span<const float> values, float threshold, std::uint8_t unknown, std::uint8_t* units) {
  return HWY_DYNAMIC_DISPATCH(threshold_floats)(values, threshold, unknown, units);
}

Thresholded threshold_row(std::span<const std::uint8_t> values, float threshold, std::uint8_t /*unknown*/,
                          std::uint8_t* units) {
  return HWY_DYNAMIC_DISPATCH(threshold_bytes)(values, threshold, units);
}

}  // namespace spinet::kernels
#endif
