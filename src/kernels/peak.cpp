#include "kernels/peak.h"

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/peak.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

double run_at_peak_on_target(std::size_t rounds) {
  constexpr size_t kChains = 12;
  const Vector factor = splat(1 / static_cast<float>(rounds + 2));
  Vector chains[kChains];
  SPINET_UNROLL for (size_t i = 0; i < kChains; ++i) chains[i] = splat(static_cast<float>(i));
  for (size_t round = 0; round < rounds; ++round) {
    SPINET_UNROLL for (Vector& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  SPINET_UNROLL for (size_t i = 1; i < kChains; ++i) chains[0] = hn::Add(chains[0], chains[i]);
  const bool all_ran = hn::GetLane(chains[0]) > 0;  // using the result keeps the loop
  return all_ran ? 2.0 * kLanes * kChains * static_cast<double>(rounds) : 0;
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(run_at_peak_on_target);

double run_at_peak(std::size_t rounds) { return HWY_DYNAMIC_DISPATCH(run_at_peak_on_target)(rounds); }

}  // namespace spinet::kernels
#endif
