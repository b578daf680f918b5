#include "kernels/state_table.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/state_table.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<double> kDoubles;
constexpr size_t kDoubleLanes = hn::MaxLanes(kDoubles);

double sum_of(const double* values, size_t count) {
  auto sums = hn::Zero(kDoubles);
  size_t i = 0;
  for (; i + kDoubleLanes <= count; i += kDoubleLanes) sums = hn::Add(sums, hn::LoadU(kDoubles, values + i));
  double sum = hn::GetLane(hn::SumOfLanes(kDoubles, sums));
  for (; i < count; ++i) sum += values[i];
  return sum;
}

/// Writes `bias` plus the weights of the units that are on, for each state of the digits.
void tabulate_field(std::span<const Digit> digits, const double* weights, double bias, double* table) {
  table[0] = bias;
  size_t size = 1;
  for (const Digit& digit : digits) {
    for (size_t value = digit.radix(); value-- > 0 && digit.turns_on(value);) {
      const double weight = weights[digit.unit(value)];
      for (size_t s = 0; s < size; ++s) table[value * size + s] = table[s] + weight;
    }
    size *= digit.radix();
  }
}

/// Sums the table over its highest digit, which leaves `size` entries.
void fold_digit(const Digit& digit, double* table, size_t size) {
  for (size_t value = 1; value < digit.radix(); ++value) {
    for (size_t s = 0; s < size; ++s) table[s] += table[value * size + s];
  }
}

/// Writes each unit's share of a table of `size` entries, uses the table up, and returns its sum.
double fold_units(std::span<const Digit> digits, double* table, size_t size, double* shares) {
  for (size_t d = digits.size(); d-- > 0;) {
    size /= digits[d].radix();
    for (size_t value = digits[d].radix(); value-- > 0 && digits[d].turns_on(value);) {
      shares[digits[d].unit(value)] = sum_of(table + value * size, size);
    }
    fold_digit(digits[d], table, size);
  }
  return table[0];
}

}  // namespace

void tabulate_on_target(std::span<const Digit> digits, MatrixView<const double> terms, std::span<double> table) {
  AlignedVector<double> field;
  table[0] = 0;
  size_t size = 1;
  for (size_t d = 0; d < digits.size(); size *= digits[d++].radix()) {
    for (size_t value = digits[d].radix(); value-- > 0 && digits[d].turns_on(value);) {
      const size_t unit = digits[d].unit(value);
      double* part = &table[value * size];
      if (value == 0) field.resize(size);
      double* fields = value > 0 ? part : field.data();  // part 0 is still the table so far
      tabulate_field(digits.first(d), terms.row(unit), terms(unit, unit), fields);
      for (size_t s = 0; s < size; ++s) part[s] = fields[s] + table[s];
    }
  }
}

double normalize_on_target(std::span<double> table) {
  constexpr double kNegligible = -600;
  const size_t whole = table.size() / kDoubleLanes * kDoubleLanes;
  auto peaks = hn::Set(kDoubles, table[0]);
  for (size_t i = 0; i < whole; i += kDoubleLanes) peaks = hn::Max(peaks, hn::LoadU(kDoubles, &table[i]));
  double peak = hn::GetLane(hn::MaxOfLanes(kDoubles, peaks));
  for (const double rest : table.subspan(whole)) peak = std::max(peak, rest);

  for (size_t i = 0; i < whole; i += kDoubleLanes) {
    const auto x = hn::Sub(hn::LoadU(kDoubles, &table[i]), hn::Set(kDoubles, peak));
    hn::StoreU(hn::Exp(kDoubles, hn::Max(x, hn::Set(kDoubles, kNegligible))), kDoubles, &table[i]);
  }
  for (double& rest : table.subspan(whole)) rest = std::exp(rest - peak);
  const double sum = sum_of(table.data(), table.size());
  const double share = 1 / sum;
  for (double& weight : table) weight *= share;
  return peak + std::log(sum);
}

void fold_pairs_on_target(std::span<const Digit> digits, std::span<double> probabilities, MatrixView<double> pairs) {
  AlignedVector<double> first_part;
  size_t size = probabilities.size();
  for (size_t d = digits.size(); d-- > 0;) {
    size /= digits[d].radix();
    if (digits[d].turns_on(0)) first_part.assign(probabilities.data(), probabilities.data() + size);
    fold_digit(digits[d], probabilities.data(), size);
    for (size_t value = digits[d].radix(); value-- > 0 && digits[d].turns_on(value);) {
      const size_t unit = digits[d].unit(value);
      double* part = value > 0 ? &probabilities[value * size] : first_part.data();
      pairs(unit, unit) = fold_units(digits.first(d), part, size, pairs.row(unit));
    }
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(tabulate_on_target);
HWY_EXPORT(normalize_on_target);
HWY_EXPORT(fold_pairs_on_target);

void tabulate(std::span<const Digit> digits, MatrixView<const double> terms, std::span<double> table) {
  HWY_DYNAMIC_DISPATCH(tabulate_on_target)(digits, terms, table);
}

double normalize(std::span<double> table) { return HWY_DYNAMIC_DISPATCH(normalize_on_target)(table); }

void fold_pairs(std::span<const Digit> digits, std::span<double> probabilities, MatrixView<double> pairs) {
  HWY_DYNAMIC_DISPATCH(fold_pairs_on_target)(digits, probabilities, pairs);
}

}  // namespace spinet::kernels
#endif
