#include "kernels/unit_fields.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/unit_fields.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::ScalableTag<int32_t>;
using IntVector = hn::Vec<Ints>;
using Shorts = hn::ScalableTag<int16_t>;
constexpr size_t kIntLanes = hn::MaxLanes(Ints());
constexpr size_t kShortLanes = hn::MaxLanes(Shorts());

constexpr size_t kMostStreams = 16;  // rows that the processor fetches well at once

template <bool kAdd>
HWY_INLINE void shift_vector(const int16_t* steps, int32_t* fields) {
  const IntVector before = hn::LoadU(Ints(), fields);
  const IntVector step = hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<int16_t, Ints>(), steps));
  hn::StoreU(kAdd ? hn::Add(before, step) : hn::Sub(before, step), Ints(), fields);
}

// Sums as many rows in 16 bits as cannot overflow, and only then widens.
template <bool kAdd>
void shift_by_rows(const FieldSteps& steps, std::span<const uint32_t> units, int32_t* fields) {
  constexpr size_t kVectors = kUnitGroup / kShortLanes;
  const size_t together = std::min<size_t>(kMostStreams, INT16_MAX / steps.largest);
  for (size_t first = 0; first < units.size(); first += together) {
    const auto chosen = units.subspan(first, std::min(together, units.size() - first));
    for (size_t group = 0; group < steps.rows.cols; group += kUnitGroup) {
      hn::Vec<Shorts> sums[kVectors];
      for (auto& sum : sums) sum = hn::Zero(Shorts());
      for (const uint32_t unit : chosen) {
        const int16_t* row = steps.rows.row(unit) + group;
        for (size_t v = 0; v < kVectors; ++v) sums[v] = hn::Add(sums[v], hn::LoadU(Shorts(), row + v * kShortLanes));
      }
      alignas(64) int16_t total[kUnitGroup];
      for (size_t v = 0; v < kVectors; ++v) hn::Store(sums[v], Shorts(), total + v * kShortLanes);
      for (size_t i = 0; i < kUnitGroup; i += kIntLanes) shift_vector<kAdd>(total + i, fields + group + i);
    }
  }
}

// -s h for the units of one group: half of what a flip would take off the energy.
struct Oppositions {
  static constexpr size_t kVectors = kUnitGroup / kIntLanes;
  IntVector values[kVectors];

  HWY_INLINE Oppositions(const int32_t* fields, uint64_t state) {
    for (size_t v = 0; v < kVectors; ++v) {
      const uint64_t bits = state >> v * kIntLanes;
      const IntVector field = hn::LoadU(Ints(), fields + v * kIntLanes);
      const auto on = hn::LoadMaskBits(Ints(), reinterpret_cast<const uint8_t*>(&bits));
      values[v] = hn::IfThenElse(on, hn::Neg(field), field);
    }
  }

  HWY_INLINE int32_t greatest() const {
    IntVector peak = values[0];
    for (size_t v = 1; v < kVectors; ++v) peak = hn::Max(peak, values[v]);
    return hn::GetLane(hn::MaxOfLanes(Ints(), peak));
  }

  HWY_INLINE uint64_t above(int32_t bound) const {
    uint64_t word = 0;
    for (size_t v = 0; v < kVectors; ++v) {
      uint64_t bits = 0;
      hn::StoreMaskBits(Ints(), hn::Gt(values[v], hn::Set(Ints(), bound)), reinterpret_cast<uint8_t*>(&bits));
      word |= bits << v * kIntLanes;
    }
    return word;
  }
};

// Flips that the fields do not show yet.
struct PendingFlips {
  uint32_t units[2][kMostStreams];  // lowered, then raised
  size_t counts[2] = {};

  size_t size() const { return counts[0] + counts[1]; }
  std::span<const uint32_t> turned(bool on) const { return {units[on ? 1 : 0], counts[on ? 1 : 0]}; }
  void add(size_t unit, bool on) { units[on ? 1 : 0][counts[on ? 1 : 0]++] = static_cast<uint32_t>(unit); }
};

}  // namespace

void shift_fields_on_target(const FieldSteps& steps, std::span<const uint32_t> raised,
                            std::span<const uint32_t> lowered, int32_t* fields) {
  shift_by_rows<true>(steps, raised, fields);
  shift_by_rows<false>(steps, lowered, fields);
}

void find_opposed_on_target(std::span<const int32_t> fields, const uint64_t* state, int32_t slack, uint64_t* opposed) {
  for (size_t w = 0; w < fields.size() / kUnitGroup; ++w) {
    opposed[w] = Oppositions(&fields[w * kUnitGroup], state[w]).above(slack);
  }
}

// A pass over the fields for each flip would wait for its row of weights. So a round takes the most opposed unit of
// each group, checks it against the round's earlier flips, and then fetches their rows together.
size_t descend_on_target(const FieldSteps& steps, int32_t slack, size_t limit, uint64_t* state, int32_t* fields) {
  struct Leader {
    int32_t opposition;
    uint32_t unit;
  };
  std::vector<Leader> leaders(steps.rows.cols / kUnitGroup);
  for (size_t flips = 0;;) {
    int32_t greatest = 0;
    for (size_t w = 0; w < leaders.size(); ++w) {
      const Oppositions group(fields + w * kUnitGroup, state[w]);
      const int32_t peak = group.greatest();
      leaders[w] = {peak, static_cast<uint32_t>(w * kUnitGroup + std::countr_zero(group.above(peak - 1)))};
      greatest = std::max(greatest, peak);
    }
    if (greatest <= slack || flips == limit) return flips;
    const int32_t least = std::max(slack + 1, greatest - greatest / 4);
    const size_t most = std::min(kMostStreams, limit - flips);
    PendingFlips pending;
    const int16_t* rows[kMostStreams];
    int32_t signs[kMostStreams];
    for (const auto [opposition, unit] : leaders) {
      const size_t count = pending.size();
      if (opposition < least || count == most) continue;
      const bool on = (state[unit / kUnitGroup] >> unit % kUnitGroup & 1) == 0;
      int32_t field = fields[unit];
      for (size_t k = 0; k < count; ++k) field += signs[k] * rows[k][unit];
      signs[count] = on ? 1 : -1;
      if (signs[count] * field < least) continue;
      rows[count] = steps.rows.row(unit);
      state[unit / kUnitGroup] ^= uint64_t{1} << unit % kUnitGroup;
      pending.add(unit, on);
    }
    shift_fields_on_target(steps, pending.turned(true), pending.turned(false), fields);
    flips += pending.size();
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(shift_fields_on_target);
HWY_EXPORT(find_opposed_on_target);
HWY_EXPORT(descend_on_target);

void shift_fields(const FieldSteps& steps, std::span<const std::uint32_t> raised,
                  std::span<const std::uint32_t> lowered, std::int32_t* fields) {
  HWY_DYNAMIC_DISPATCH(shift_fields_on_target)(steps, raised, lowered, fields);
}

void find_opposed(std::span<const std::int32_t> fields, const std::uint64_t* state, std::int32_t slack,
                  std::uint64_t* opposed) {
  HWY_DYNAMIC_DISPATCH(find_opposed_on_target)(fields, state, slack, opposed);
}

size_t descend(const FieldSteps& steps, std::int32_t slack, size_t limit, std::uint64_t* state, std::int32_t* fields) {
  return HWY_DYNAMIC_DISPATCH(descend_on_target)(steps, slack, limit, state, fields);
}

}  // namespace spinet::kernels
#endif
