// The update rules. Each turns a vector of gradients into a change of weights. Included once for each target.
#if defined(SPINET_KERNELS_RULES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_RULES_INL_H_
#undef SPINET_KERNELS_RULES_INL_H_
#else
#define SPINET_KERNELS_RULES_INL_H_
#endif

#include "kernels/math-inl.h"
#include "kernels/step.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

/// Updates the moments at index `i`, and returns the change of the weights there.
template <Optimizer kRule>
HWY_INLINE Vector change(const Step& step, const Moments& moments, size_t i, Vector gradient) {
  const Vector minus_rate = splat(-step.rate);
  if constexpr (kRule == Optimizer::sgd) {
    return hn::Mul(gradient, minus_rate);
  } else if constexpr (kRule == Optimizer::momentum) {  // Polyak (1964)
    const Vector velocity = hn::MulAdd(load(moments.first + i), splat(step.beta1), gradient);
    store(velocity, moments.first + i);
    return hn::Mul(velocity, minus_rate);
  } else if constexpr (kRule == Optimizer::adam) {  // Kingma and Ba (2015)
    const Vector square = hn::Mul(gradient, gradient);
    const Vector mean = hn::MulAdd(hn::Sub(load(moments.first + i), gradient), splat(step.beta1), gradient);
    const Vector power = hn::MulAdd(hn::Sub(load(moments.second + i), square), splat(step.beta2), square);
    store(mean, moments.first + i);
    store(power, moments.second + i);
    return hn::Div(hn::Mul(mean, minus_rate), hn::Add(hn::Sqrt(power), splat(step.epsilon)));
  } else {  // iRprop-, Igel and Huesken (2000): the moments are the last gradient and the step size
    const Vector agreement = hn::Mul(gradient, load(moments.first + i));
    const auto flipped = hn::Lt(agreement, zeros());
    const Vector growth = hn::IfThenElse(hn::Gt(agreement, zeros()), splat(1.2F), splat(1));
    Vector size = load(moments.second + i);
    size = hn::IfThenElse(hn::Eq(size, zeros()), splat(step.rate), size);
    size = hn::Mul(size, hn::IfThenElse(flipped, splat(0.5F), growth));
    size = hn::Min(hn::Max(size, splat(1e-6F)), splat(50));
    gradient = hn::IfThenZeroElse(flipped, gradient);
    store(gradient, moments.first + i);
    store(size, moments.second + i);
    return hn::IfThenZeroElse(hn::Eq(gradient, zeros()), hn::CopySign(size, hn::Neg(gradient)));
  }
}

/// Steps `count` weights from index `first` on. Copies of the constants stay in registers past the stores.
template <Optimizer kRule>
HWY_INLINE void step_weights(Step step, Moments moments, float* weights, size_t first, size_t count,
                             const float* gradients) {
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector w = load(weights + first + i);
    const Vector gradient = hn::MulAdd(w, splat(step.l2), load(gradients + i));
    store(hn::MulAdd(w, splat(step.shrink), change<kRule>(step, moments, first + i, gradient)), weights + first + i);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

/// Calls the instance of a function template for a rule that is known only at run time.
#define SPINET_WITH_RULE(rule, function, ...)                                   \
  ((rule) == Optimizer::adam       ? function<Optimizer::adam>(__VA_ARGS__)     \
   : (rule) == Optimizer::sgd      ? function<Optimizer::sgd>(__VA_ARGS__)      \
   : (rule) == Optimizer::momentum ? function<Optimizer::momentum>(__VA_ARGS__) \
                                   : function<Optimizer::rprop>(__VA_ARGS__))

#endif
