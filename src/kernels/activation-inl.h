// Activations with their slopes, and dropout, on a strip that a product has just left in the cache.
// Included once for each target.
#if defined(SPINET_KERNELS_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_ACTIVATION_INL_H_
#undef SPINET_KERNELS_ACTIVATION_INL_H_
#else
#define SPINET_KERNELS_ACTIVATION_INL_H_
#endif

#include "kernels/dense.h"
#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

struct Strip {
  size_t row, rows, col, cols;
};

template <Activation kFunction>
HWY_INLINE Vector activation_and_slope(Vector x, Vector& slope) {
  const Vector one = splat(1);
  if constexpr (kFunction == Activation::identity) {
    slope = one;
    return x;
  } else if constexpr (kFunction == Activation::relu) {
    slope = hn::IfThenElseZero(hn::Gt(x, zeros()), one);
    return hn::Max(zeros(), x);
  } else if constexpr (kFunction == Activation::sigmoid) {
    const Vector y = sigmoid(x);
    slope = hn::NegMulAdd(y, y, y);
    return y;
  } else if constexpr (kFunction == Activation::tanh) {
    const Vector y = hn::MulSub(sigmoid(hn::Add(x, x)), splat(2), one);
    slope = hn::NegMulAdd(y, y, one);
    return y;
  } else {  // SiLU: y = x s(x), so y' = s + y (1 - s)
    const Vector gate = sigmoid(x);
    const Vector y = hn::Mul(x, gate);
    slope = hn::MulAdd(y, hn::Sub(one, gate), gate);
    return y;
  }
}

/// 0 for a dropped unit and 1 / (1 - rate) for a kept one, from a multiplicative hash of consecutive counters.
HWY_INLINE Vector dropout_factors(std::uint32_t counter, std::int32_t threshold, float kept) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> integers;
  constexpr std::uint32_t kSpread = 0x9e3779b1;
  auto hash = hn::Add(hn::Set(words, counter * kSpread), hn::Mul(hn::Iota(words, 0), hn::Set(words, kSpread)));
  hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<15>(hash)), hn::Set(words, 0x85ebca6bU));
  hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<13>(hash)), hn::Set(words, 0xc2b2ae35U));
  const auto keep = hn::Gt(hn::BitCast(integers, hash), hn::Set(integers, threshold));
  return hn::IfThenElseZero(hn::RebindMask(kFloats, keep), splat(kept));
}

template <Activation kFunction>
void activate_strip(Activate activate, MatrixView<float> out, Strip strip) {
  const Dropout& dropout = activate.dropout;
  const auto threshold = static_cast<std::int32_t>((dropout.rate - 0.5) * 0x1p32);
  const float kept = 1 / (1 - dropout.rate);
  for (size_t row = strip.row; row < strip.row + strip.rows; ++row) {
    const size_t first = row * out.stride + strip.col;
    for (size_t i = first; i < first + strip.cols; i += kLanes) {
      Vector slope;
      Vector y = activation_and_slope<kFunction>(load(out.data + i), slope);
      if (dropout.rate > 0) {
        const Vector factors = dropout_factors(dropout.key + dropout.first_row * out.stride + i, threshold, kept);
        y = hn::Mul(y, factors);
        slope = hn::Mul(slope, factors);
      }
      store(y, out.data + i);
      if (activate.slopes != nullptr) store(slope, activate.slopes + i);
    }
  }
}

inline void apply_activation(const Activate& activate, MatrixView<float> out, Strip strip) {
  switch (activate.function) {
    case Activation::identity:
      return activate_strip<Activation::identity>(activate, out, strip);
    case Activation::relu:
      return activate_strip<Activation::relu>(activate, out, strip);
    case Activation::sigmoid:
      return activate_strip<Activation::sigmoid>(activate, out, strip);
    case Activation::tanh:
      return activate_strip<Activation::tanh>(activate, out, strip);
    case Activation::silu:
      return activate_strip<Activation::silu>(activate, out, strip);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
