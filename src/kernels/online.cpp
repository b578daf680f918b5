#include "kernels/online.h"

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/online.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

// Two multiply-adds a cycle, each four cycles long, need eight sums under way: so few units split theirs.
template <size_t kUnits = 10>
HWY_INLINE void dot_units(size_t first, MatrixView<const float> weights, const float* x, float* out) {
  constexpr size_t kChains = kUnits > 5 ? 1 : (kUnits > 2 ? 2 : 4);
  for (; first + kUnits <= weights.rows; first += kUnits) {
    const float* w = weights.row(first);
    Vector sums[kUnits][kChains];
    SPINET_UNROLL for (auto& chains : sums) SPINET_UNROLL for (Vector& sum : chains) sum = zeros();
    const auto add = [&](size_t chain, size_t c) HWY_ATTR {
      const Vector in = load(x + c);
      SPINET_UNROLL for (size_t u = 0; u < kUnits; ++u) {
        sums[u][chain] = hn::MulAdd(in, load(w + u * weights.stride + c), sums[u][chain]);
      }
    };
    size_t c = 0;
    for (; c + kChains * kLanes <= weights.cols; c += kChains * kLanes) {
      SPINET_UNROLL for (size_t chain = 0; chain < kChains; ++chain) add(chain, c + chain * kLanes);
    }
    for (; c < weights.cols; c += kLanes) add(0, c);
    SPINET_UNROLL for (size_t u = 0; u < kUnits; ++u) {
      SPINET_UNROLL for (size_t chain = 1; chain < kChains; ++chain) sums[u][0] = hn::Add(sums[u][0], sums[u][chain]);
      out[first + u] += hn::GetLane(hn::SumOfLanes(kFloats, sums[u][0]));
    }
  }
  if constexpr (kUnits > 1) dot_units<(kUnits + 1) / 2>(first, weights, x, out);
}

}  // namespace

void add_dot_products_on_target(MatrixView<const float> weights, const float* x, float* sums) {
  dot_units(0, weights, x, sums);
}

void add_outer_product_on_target(MatrixView<float> weights, const float* x, const float* steps) {
  for (size_t u = 0; u < weights.rows; ++u) {
    if (steps[u] == 0) continue;
    const Vector step = splat(steps[u]);
    float* w = weights.row(u);
    for (size_t c = 0; c < weights.cols; c += kLanes) store(hn::MulAdd(step, load(x + c), load(w + c)), w + c);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(add_dot_products_on_target);
HWY_EXPORT(add_outer_product_on_target);

void add_dot_products(MatrixView<const float> weights, const float* x, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_dot_products_on_target)(weights, x, sums);
}

void add_outer_product(MatrixView<float> weights, const float* x, const float* steps) {
  HWY_DYNAMIC_DISPATCH(add_outer_product_on_target)(weights, x, steps);
}

}  // namespace spinet::kernels
#endif
