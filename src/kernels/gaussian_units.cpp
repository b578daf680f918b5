#include "kernels/gaussian_units.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gaussian_units.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"
#include "kernels/uniform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

/// Lanes past `count` are 1.
HWY_INLINE Vector load_first(const float* from, size_t count) {
  if (count >= kLanes) return load(from);
  std::array<float, kLanes> lanes;
  for (size_t i = 0; i < kLanes; ++i) lanes[i] = i < count ? from[i] : 1;
  return load(lanes.data());
}

HWY_INLINE void store_first(Vector x, float* to, size_t count) {
  if (count >= kLanes) return store(x, to);
  std::array<float, kLanes> lanes;
  store(x, lanes.data());
  std::copy_n(lanes.begin(), count, to);
}

HWY_INLINE Vector variances_at(std::span<const float> precisions, size_t first, float beta) {
  const Vector own = load_first(&precisions[first], precisions.size() - first);
  return hn::Div(splat(1), hn::MulAdd(own, splat(beta), splat(1 - beta)));
}

}  // namespace

// Box and Muller's transform. A uniform of 31 bits reaches 6.6 standard deviations.
void draw_gaussians_on_target(const float* inputs, std::span<const float> precisions, float beta, std::uint64_t key,
                              float* states) {
  const std::uint64_t angle_key = key * 0x9e3779b97f4a7c15;
  for (size_t i = 0, count = precisions.size(); i < count; i += kLanes) {
    const Vector variance = variances_at(precisions, i, beta);
    const Vector radius = hn::Sqrt(hn::Mul(variance, hn::Mul(splat(-2), hn::Log(kFloats, uniform_at(key, i)))));
    const Vector cosine = hn::Cos(kFloats, hn::Mul(splat(kPi), uniform_at(angle_key, i)));
    const Vector mean = hn::Mul(load_first(inputs + i, count - i), variance);
    store_first(hn::MulAdd(radius, cosine, mean), states + i, count - i);
  }
}

double gaussian_log_sum_on_target(const float* inputs, std::span<const float> precisions, float beta) {
  double sum = 0;
  for (size_t i = 0, count = precisions.size(); i < count; i += kLanes) {
    const Vector variance = variances_at(precisions, i, beta);
    const Vector x = load_first(inputs + i, count - i);
    const Vector terms = hn::MulAdd(hn::Mul(x, x), variance, hn::Log(kFloats, hn::Mul(splat(2 * kPi), variance)));
    sum += hn::GetLane(hn::SumOfLanes(kFloats, hn::IfThenElseZero(hn::FirstN(kFloats, count - i), terms)));
  }
  return sum / 2;
}

void add_column_squares_on_target(MatrixView<const float> values, float factor, float* sums) {
  for (size_t i = 0; i < values.cols; i += kLanes) {
    const size_t left = values.cols - i;
    Vector squares = zeros();
    for (size_t row = 0; row < values.rows; ++row) {
      const Vector x = load_first(&values(row, i), left);
      squares = hn::MulAdd(x, x, squares);
    }
    store_first(hn::MulAdd(squares, splat(factor), load_first(sums + i, left)), sums + i, left);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(draw_gaussians_on_target);
HWY_EXPORT(gaussian_log_sum_on_target);
HWY_EXPORT(add_column_squares_on_target);

void draw_gaussians(const float* inputs, std::span<const float> precisions, float beta, std::uint64_t key,
                    float* states) {
  HWY_DYNAMIC_DISPATCH(draw_gaussians_on_target)(inputs, precisions, beta, key, states);
}

double gaussian_log_sum(const float* inputs, std::span<const float> precisions, float beta) {
  return HWY_DYNAMIC_DISPATCH(gaussian_log_sum_on_target)(inputs, precisions, beta);
}

void add_column_squares(MatrixView<const float> values, float factor, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_column_squares_on_target)(values, factor, sums);
}

}  // namespace spinet::kernels
#endif
