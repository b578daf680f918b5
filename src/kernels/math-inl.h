// Vector types and functions that several kernels share. Included once for each target.
#if defined(SPINET_KERNELS_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_MATH_INL_H_
#undef SPINET_KERNELS_MATH_INL_H_
#else
#define SPINET_KERNELS_MATH_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

// Arrays of vectors stay in registers only if their loops are fully unrolled.
#define SPINET_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector splat(float x) { return hn::Set(kFloats, x); }
HWY_INLINE Vector zeros() { return hn::Zero(kFloats); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(Vector x, float* to) { hn::StoreU(x, kFloats, to); }

/// Starts to take a line over for writing. A store that has to do so itself, from another core, stalls for long.
HWY_INLINE void prefetch_for_writing(const float* line) {
#if HWY_ARCH_X86
  asm("prefetchw (%0)" : : "r"(line));  // the builtin gives a plain prefetch under Highway's target attributes
#else
  __builtin_prefetch(line, 1);
#endif
}

/// e^x within 2e-7 of its value, for x clamped to +-87. Half the operations of Highway's Exp, which spends the rest on
/// the last bit and on denormal results. x = n ln 2 + r; e^r is a minimax polynomial and 2^n an exponent field.
HWY_INLINE Vector exponential(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  x = hn::Min(hn::Max(x, splat(-87.0F)), splat(87.0F));
  const Vector shifter = splat(0x1.8p23F + 127);  // adding it rounds, and leaves n + 127 in the low bits
  const Vector shifted = hn::MulAdd(x, splat(1.44269504F), shifter);
  const Vector n = hn::Sub(shifted, shifter);
  const Vector r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  Vector p = hn::MulAdd(r, splat(0.00829031974F), splat(0.0418979505F));
  p = hn::MulAdd(r, hn::MulAdd(r, p, splat(0.166676363F)), splat(0.499991494F));
  p = hn::MulAdd(r, hn::MulAdd(r, p, splat(0.999999707F)), splat(1.0F));
  return hn::Mul(p, hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(integers, shifted))));
}

/// NaN stays NaN, so that a net that has diverged is noticed.
HWY_INLINE Vector sigmoid(Vector x) {
  const Vector y = hn::Div(splat(1), hn::Add(splat(1), exponential(hn::Neg(x))));
  return hn::IfThenElse(hn::Eq(x, x), y, x);
}

/// log(1 + e^x), without overflow.
HWY_INLINE Vector softplus(Vector x) {
  return hn::Add(hn::Max(zeros(), x), hn::Log1p(kFloats, exponential(hn::Neg(hn::Abs(x)))));
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
