// Random numbers by a key and a place. Included once for each target.
#if defined(SPINET_KERNELS_UNIFORM_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_UNIFORM_INL_H_
#undef SPINET_KERNELS_UNIFORM_INL_H_
#else
#define SPINET_KERNELS_UNIFORM_INL_H_
#endif

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

/// Uniform in (0, 1], from Wellons's integer hash of consecutive counters, with half of the key in each round.
HWY_INLINE Vector uniform_at(std::uint64_t key, size_t first) {
  const hn::RebindToUnsigned<Floats> words;
  auto x = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<std::uint32_t>(key + first)));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(words, 0x21f0aaadU));
  x = hn::Xor(x, hn::Set(words, static_cast<std::uint32_t>(key >> 32)));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(words, 0x735a2d97U));
  const Vector whole = hn::ConvertTo(kFloats, hn::BitCast(hn::RebindToSigned<Floats>(), hn::ShiftRight<1>(x)));
  return hn::MulAdd(whole, splat(0x1p-31F), splat(0x1p-32F));
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
