#include "kernels/logistic_units.h"

#include <bit>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/logistic_units.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"
#include "kernels/uniform-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

/// Calls `visit(i, keep)` for each vector below `count`; `keep(x)` clears the lanes of x past the end.
template <class Visit>
HWY_INLINE void for_each_vector(size_t count, const Visit& visit) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, [](Vector x) HWY_ATTR { return x; });
  if (i < count) visit(i, [&](Vector x) HWY_ATTR { return hn::IfThenElseZero(hn::FirstN(kFloats, count - i), x); });
}

HWY_INLINE void clear_padding(size_t count, float* row) {
  for (size_t i = round_up(count, kLanes); i < padded(count); i += kLanes) store(zeros(), row + i);
}

HWY_INLINE double total(Vector x) { return hn::GetLane(hn::SumOfLanes(kFloats, x)); }

}  // namespace

void draw_units_on_target(std::span<const float> inputs, float beta, std::uint64_t key, float* states) {
  for_each_vector(inputs.size(), [&](size_t i, const auto& keep) HWY_ATTR {
    const Vector u = uniform_at(key, i);
    const Vector odds_against = exponential(hn::Mul(load(&inputs[i]), splat(-beta)));
    store(keep(hn::IfThenElseZero(hn::Le(hn::MulAdd(u, odds_against, u), splat(1)), splat(1))), states + i);
  });
  clear_padding(inputs.size(), states);
}

void unit_probabilities_on_target(std::span<const float> inputs, float* probabilities) {
  for_each_vector(inputs.size(), [&](size_t i, const auto& keep)
                                     HWY_ATTR { store(keep(sigmoid(load(&inputs[i]))), probabilities + i); });
  clear_padding(inputs.size(), probabilities);
}

void exponentiate_on_target(std::span<float> values, float beta) {
  for_each_vector(values.size(), [&](size_t i, const auto& keep) HWY_ATTR {
    store(keep(exponential(hn::Mul(load(&values[i]), splat(beta)))), &values[i]);
  });
}

// softplus(x) = max(x, 0) + log(1 + e^-|x|), and one logarithm serves a product of many such factors, each below 2.
double sum_softplus_on_target(std::span<const float> inputs, float beta) {
  constexpr size_t kRun = 64 * kLanes;
  double sum = 0;
  for (size_t first = 0; first < inputs.size(); first += kRun) {
    Vector positive = zeros();
    Vector product = splat(1);
    for_each_vector(std::min(kRun, inputs.size() - first), [&](size_t i, const auto& keep) HWY_ATTR {
      const Vector x = keep(hn::Mul(load(&inputs[first + i]), splat(beta)));
      positive = hn::Add(positive, hn::Max(x, zeros()));
      product = hn::MulAdd(product, keep(exponential(hn::Max(hn::Neg(hn::Abs(x)), splat(-40)))), product);
    });
    sum += total(hn::Add(positive, hn::Log(kFloats, product)));
  }
  return sum;
}

double inner_product_on_target(std::span<const float> a, const float* b) {
  Vector sum = zeros();
  for_each_vector(a.size(), [&](size_t i, const auto& keep)
                                HWY_ATTR { sum = hn::Add(sum, keep(hn::Mul(load(&a[i]), load(b + i)))); });
  return total(sum);
}

void count_pairs_on_target(MatrixView<const std::uint64_t> bits, std::span<const Term> terms, double* counts) {
  for (const Term& term : terms) {
    const std::uint64_t* first = bits.row(term.i);
    const std::uint64_t* second = bits.row(term.j);
    size_t count = 0;
    for (size_t word = 0; word < bits.cols; ++word) count += __builtin_popcountll(first[word] & second[word]);
    *counts++ += static_cast<double>(count);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(draw_units_on_target);
HWY_EXPORT(unit_probabilities_on_target);
HWY_EXPORT(exponentiate_on_target);
HWY_EXPORT(sum_softplus_on_target);
HWY_EXPORT(inner_product_on_target);
HWY_EXPORT(count_pairs_on_target);

void draw_units(std::span<const float> inputs, float beta, std::uint64_t key, float* states) {
  HWY_DYNAMIC_DISPATCH(draw_units_on_target)(inputs, beta, key, states);
}

void unit_probabilities(std::span<const float> inputs, float* probabilities) {
  HWY_DYNAMIC_DISPATCH(unit_probabilities_on_target)(inputs, probabilities);
}

void exponentiate(std::span<float> values, float beta) { HWY_DYNAMIC_DISPATCH(exponentiate_on_target)(values, beta); }

double sum_softplus(std::span<const float> inputs, float beta) {
  return HWY_DYNAMIC_DISPATCH(sum_softplus_on_target)(inputs, beta);
}

double inner_product(std::span<const float> a, const float* b) {
  return HWY_DYNAMIC_DISPATCH(inner_product_on_target)(a, b);
}

void count_pairs(MatrixView<const std::uint64_t> bits, std::span<const Term> terms, double* counts) {
  HWY_DYNAMIC_DISPATCH(count_pairs_on_target)(bits, terms, counts);
}

}  // namespace spinet::kernels
#endif
