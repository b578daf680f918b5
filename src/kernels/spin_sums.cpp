#include "kernels/spin_sums.h"

#include <cmath>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/spin_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, kLanes> kDoubles;
constexpr size_t kWidth = hn::MaxLanes(kDoubles);
constexpr hn::CappedTag<int32_t, kWidth> kInts;
constexpr hn::CappedTag<int8_t, kWidth> kBytes;
using Doubles = decltype(hn::Zero(kDoubles));
using Bytes = decltype(hn::Zero(kBytes));

// A sum for each lane, held in registers.
class LaneSums {
 public:
  explicit LaneSums(double start) {
    for (Doubles& sum : sums_) sum = hn::Set(kDoubles, start);
  }

  // Adds `weight` times the small integers that `factors(first lane)` gives.
  template <class Factors>
  HWY_INLINE void add(double weight, const Factors& factors) {
    for (size_t v = 0; v < kLanes / kWidth; ++v) {
      const Doubles factor = hn::PromoteTo(kDoubles, hn::PromoteTo(kInts, factors(v * kWidth)));
      sums_[v] = hn::MulAdd(hn::Set(kDoubles, weight), factor, sums_[v]);
    }
  }

  HWY_INLINE LaneValues values() const {
    LaneValues values;
    for (size_t v = 0; v < kLanes / kWidth; ++v) hn::StoreU(sums_[v], kDoubles, values.data() + v * kWidth);
    return values;
  }

 private:
  Doubles sums_[kLanes / kWidth];
};

HWY_INLINE Bytes load(const int8_t* states, size_t spin, size_t lane) {
  return hn::Load(kBytes, states + spin * kLanes + lane);
}

// -1 for a set byte and 1 for a clear one: of a state, minus its spin.
HWY_INLINE Bytes sign_of(Bytes mask) { return hn::Or(mask, hn::Set(kBytes, 1)); }

HWY_INLINE LaneValues fields_of(const FieldRows& rows, size_t row, const int8_t* states) {
  LaneSums sums(rows.biases[row]);
  for (size_t k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k) {
    sums.add(-rows.weights[k], [&](size_t lane) HWY_ATTR { return sign_of(load(states, rows.neighbors[k], lane)); });
  }
  return sums.values();
}

}  // namespace

LaneValues sum_terms_in_lanes(std::span<const Term> terms, ProblemKind kind, const int8_t* states) {
  LaneSums sums(0);
  for (const Term& term : terms) {
    const auto first = [&](size_t lane) HWY_ATTR { return load(states, term.i, lane); };
    const auto second = [&](size_t lane) HWY_ATTR { return load(states, term.j, lane); };
    if (kind == ProblemKind::qubo) {
      sums.add(-term.weight, [&](size_t lane) HWY_ATTR { return hn::And(first(lane), second(lane)); });
    } else if (term.i != term.j) {
      sums.add(term.weight, [&](size_t lane) HWY_ATTR { return sign_of(hn::Xor(first(lane), second(lane))); });
    } else if (kind == ProblemKind::ising) {
      sums.add(-term.weight, [&](size_t lane) HWY_ATTR { return sign_of(first(lane)); });
    }
  }
  return sums.values();
}

LaneValues sum_energies_in_lanes(const FieldRows& rows, const int8_t* states) {
  LaneValues energies{};
  for (size_t row = 0; row < rows.size(); ++row) {
    const LaneValues fields = fields_of(rows, row, states);
    for (size_t lane = 0; lane < kLanes; ++lane) {
      energies[lane] += (states[row * kLanes + lane] | 1) * (fields[lane] + rows.biases[row]) / 2;
    }
  }
  return energies;
}

std::vector<double> mean_field_sizes_in_lanes(const FieldRows& rows, std::span<const uint32_t> chosen,
                                              const int8_t* states) {
  std::vector<double> sizes(chosen.size());
  for (size_t i = 0; i < chosen.size(); ++i) {
    for (const double field : fields_of(rows, chosen[i], states)) sizes[i] += std::abs(field) / kLanes;
  }
  return sizes;
}

bool align_spins_in_lanes(const FieldRows& rows, std::span<const uint32_t> spins, int8_t* states) {
  int8_t changed = 0;
  for (size_t row = rows.size(); row-- > 0;) {
    double reach = std::abs(rows.biases[row]);
    for (size_t k = rows.offsets[row]; k < rows.offsets[row + 1]; ++k) reach += std::abs(rows.weights[k]);
    const double rounding = reach * 0x1p-52 * static_cast<double>(rows.degree(row));
    const LaneValues fields = fields_of(rows, row, states);
    int8_t* state = states + spins[row] * kLanes;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const int8_t flip = (state[lane] | 1) * fields[lane] > rounding ? kOn : 0;
      state[lane] ^= flip;
      changed |= flip;
    }
  }
  return changed != 0;
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(sum_terms_in_lanes);
HWY_EXPORT(sum_energies_in_lanes);
HWY_EXPORT(mean_field_sizes_in_lanes);
HWY_EXPORT(align_spins_in_lanes);

LaneValues sum_terms(std::span<const Term> terms, ProblemKind kind, const std::int8_t* states) {
  return HWY_DYNAMIC_DISPATCH(sum_terms_in_lanes)(terms, kind, states);
}

LaneValues sum_energies(const FieldRows& rows, const std::int8_t* states) {
  return HWY_DYNAMIC_DISPATCH(sum_energies_in_lanes)(rows, states);
}

std::vector<double> mean_field_sizes(const FieldRows& rows, std::span<const std::uint32_t> chosen,
                                     const std::int8_t* states) {
  return HWY_DYNAMIC_DISPATCH(mean_field_sizes_in_lanes)(rows, chosen, states);
}

bool align_spins(const FieldRows& rows, std::span<const std::uint32_t> spins, std::int8_t* states) {
  return HWY_DYNAMIC_DISPATCH(align_spins_in_lanes)(rows, spins, states);
}

}  // namespace spinet::kernels
#endif
