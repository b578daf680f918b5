// Included once for each target, by Highway's toggle.
#if defined(SPINET_KERNELS_FLIP_NOISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_FLIP_NOISE_INL_H
#undef SPINET_KERNELS_FLIP_NOISE_INL_H
#else
#define SPINET_KERNELS_FLIP_NOISE_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <limits>

#include "kernels/sweep.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Thresholds that turn both rules into one comparison: a spin flips where half the energy that this saves exceeds
/// its threshold. That is T/2 ln(u) for Metropolis's rule and T/2 ln(u / (1 - u)) for Gibbs's, with u uniform.
class FlipNoise {
 public:
  static constexpr size_t kStreams = 16;

  FlipNoise(const SweepPlan& plan, Random& random) : rule_(plan.rule), skip_period_(plan.shared_noise ? 256 : 32) {
    for (auto& words : state_) {
      for (uint32_t& word : words) word = static_cast<uint32_t>(random.bits());
    }
  }

  /// Writes `count` thresholds, rounded up to a multiple of kStreams.
  template <class T>
  void fill(float half_temperature, size_t count, T* out) {
    count = round_up(count, kStreams);
    if (half_temperature == 0) return std::fill(out, out + count, T{0});
    for (size_t stream = 0; stream < kStreams; stream += hn::Lanes(kWords)) {
      Words a = hn::Load(kWords, state_[0] + stream);
      Words b = hn::Load(kWords, state_[1] + stream);
      Words c = hn::Load(kWords, state_[2] + stream);
      Words d = hn::Load(kWords, state_[3] + stream);
      for (size_t i = stream; i < count; i += kStreams) store(threshold(next(a, b, c, d), half_temperature), out + i);
      hn::Store(a, kWords, state_[0] + stream);
      hn::Store(b, kWords, state_[1] + stream);
      hn::Store(c, kWords, state_[2] + stream);
      hn::Store(d, kWords, state_[3] + stream);
    }
  }

 private:
  static constexpr hn::CappedTag<uint32_t, kStreams> kWords{};
  static constexpr hn::CappedTag<int32_t, kStreams> kInts{};
  static constexpr hn::CappedTag<float, kStreams> kFloats{};
  using Words = hn::Vec<hn::CappedTag<uint32_t, kStreams>>;
  using Floats = hn::Vec<hn::CappedTag<float, kStreams>>;

  // xoshiro128++: Blackman and Vigna (2021).
  static HWY_INLINE Words next(Words& a, Words& b, Words& c, Words& d) {
    const Words result = hn::Add(hn::RotateRight<25>(hn::Add(a, d)), a);
    const Words shifted = hn::ShiftLeft<9>(b);
    c = hn::Xor(c, a);
    d = hn::Xor(d, b);
    b = hn::Xor(b, c);
    a = hn::Xor(a, d);
    c = hn::Xor(c, shifted);
    d = hn::RotateRight<21>(d);
    return result;
  }

  // Uniform in (0, 1], and finest near 0, where the rare flips are decided.
  static HWY_INLINE Floats uniform(Words bits) {
    const Floats whole = hn::ConvertTo(kFloats, hn::BitCast(kInts, hn::ShiftRight<1>(bits)));
    return hn::MulAdd(whole, hn::Set(kFloats, 0x1p-31F), hn::Set(kFloats, 0x1p-32F));
  }

  HWY_INLINE Floats threshold(Words bits, float half_temperature) const {
    const Floats scale = hn::Set(kFloats, half_temperature);
    if (rule_ == FlipRule::gibbs) {
      return hn::Mul(scale, hn::Log(kFloats, hn::Div(uniform(bits), uniform(hn::Not(bits)))));
    }
    // A few visits are skipped, and fewer in a search than in sampling. Flips that cost nothing would otherwise be
    // certain, and with a fixed order of visits some states of a ring could never be left.
    const auto skip =
        hn::RebindMask(kFloats, hn::Eq(hn::And(bits, hn::Set(kWords, skip_period_ - 1)), hn::Zero(kWords)));
    return hn::IfThenElse(skip, hn::Set(kFloats, std::numeric_limits<float>::max()),
                          hn::Mul(scale, hn::Log(kFloats, uniform(bits))));
  }

  static HWY_INLINE void store(Floats thresholds, float* out) { hn::StoreU(thresholds, kFloats, out); }

  // An integer exceeds x just where it exceeds floor(x), so narrow lanes lose nothing.
  template <class T>
  static HWY_INLINE void store(Floats thresholds, T* out) {
    const hn::CappedTag<T, hn::MaxLanes(kInts)> narrow;
    const Floats bounded = hn::Clamp(thresholds, hn::Set(kFloats, -0x1p15F), hn::Set(kFloats, 0x1p15F));
    hn::StoreU(hn::DemoteTo(narrow, hn::ConvertTo(kInts, hn::Floor(bounded))), narrow, out);
  }

  alignas(64) uint32_t state_[4][kStreams];
  FlipRule rule_;
  uint32_t skip_period_;
};

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
