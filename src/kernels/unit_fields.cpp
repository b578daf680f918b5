#include "kernels/unit_fields.h"

#include <algorithm>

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

HWY_INLINE IntVector load_widened(const int16_t* from) {
  return hn::PromoteTo(Ints(), hn::LoadU(hn::Rebind<int16_t, Ints>(), from));
}

template <bool kAdd>
HWY_INLINE IntVector shift_vector(const int16_t* steps, int32_t* fields) {
  const IntVector before = hn::LoadU(Ints(), fields);
  const IntVector after = kAdd ? hn::Add(before, load_widened(steps)) : hn::Sub(before, load_widened(steps));
  hn::StoreU(after, Ints(), fields);
  return after;
}

// Sums as many rows in 16 bits as cannot overflow, and only then widens.
template <bool kAdd>
void shift_by_rows(const FieldSteps& steps, std::span<const uint32_t> units, int32_t* fields) {
  constexpr size_t kVectors = kUnitGroup / kShortLanes;
  constexpr size_t kMostStreams = 16;  // that the processor prefetches well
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

// All ones in the lanes of the units from `first` on that are on.
HWY_INLINE IntVector lanes_that_are_on(uint64_t word, size_t first) {
  const uint64_t bits = word >> first;
  return hn::VecFromMask(Ints(), hn::LoadMaskBits(Ints(), reinterpret_cast<const uint8_t*>(&bits)));
}

// -s h: half of what a flip would take off the energy.
HWY_INLINE IntVector opposition(IntVector fields, IntVector on) { return hn::Sub(hn::Xor(fields, on), on); }

class SteepestDescent {
 public:
  SteepestDescent(size_t units, const uint64_t* state, int32_t* fields)
      : units_(units), fields_(fields), scratch_(units + units / kUnitGroup * kIntLanes) {
    for (size_t i = 0; i < units; i += kIntLanes) {
      hn::Store(lanes_that_are_on(state[i / kUnitGroup], i % kUnitGroup), Ints(), &scratch_[i]);
    }
  }

  // Returns the greatest opposition, with the fields as `field_at` gives them.
  template <class FieldAt>
  HWY_INLINE int32_t survey(const FieldAt& field_at) {
    const int32_t* on = scratch_.data();
    int32_t* peaks = scratch_.data() + units_;
    IntVector greatest = hn::Zero(Ints());
    for (size_t group = 0, units = units_; group < units; group += kUnitGroup, peaks += kIntLanes) {
      IntVector peak = opposition(field_at(group), hn::Load(Ints(), on + group));
      for (size_t i = kIntLanes; i < kUnitGroup; i += kIntLanes) {
        peak = hn::Max(peak, opposition(field_at(group + i), hn::Load(Ints(), on + group + i)));
      }
      hn::Store(peak, Ints(), peaks);
      greatest = hn::Max(greatest, peak);
    }
    return hn::GetLane(hn::MaxOfLanes(Ints(), greatest));
  }

  // The first unit with the greatest opposition of the last survey.
  HWY_INLINE size_t find(int32_t greatest) const {
    const IntVector sought = hn::Set(Ints(), greatest);
    size_t i = 0;
    for (const int32_t* peaks = &scratch_[units_]; hn::AllFalse(Ints(), hn::Eq(hn::Load(Ints(), peaks), sought));) {
      peaks += kIntLanes;
      i += kUnitGroup;
    }
    for (;; i += kIntLanes) {
      const IntVector found = opposition(hn::LoadU(Ints(), fields_ + i), hn::Load(Ints(), &scratch_[i]));
      if (const intptr_t lane = hn::FindFirstTrue(Ints(), hn::Eq(found, sought)); lane >= 0) return i + lane;
    }
  }

  // Returns the greatest opposition afterwards.
  HWY_INLINE int32_t flip(size_t unit, const int16_t* row) {
    int32_t* fields = fields_;
    scratch_[unit] = ~scratch_[unit];
    if (scratch_[unit] != 0) return survey([=](size_t i) HWY_ATTR { return shift_vector<true>(row + i, fields + i); });
    return survey([=](size_t i) HWY_ATTR { return shift_vector<false>(row + i, fields + i); });
  }

 private:
  size_t units_;
  int32_t* fields_;
  AlignedVector<int32_t> scratch_;  // -1 for each unit that is on, then a vector of peaks for each group
};

}  // namespace

void shift_fields_on_target(const FieldSteps& steps, std::span<const uint32_t> raised,
                            std::span<const uint32_t> lowered, int32_t* fields) {
  shift_by_rows<true>(steps, raised, fields);
  shift_by_rows<false>(steps, lowered, fields);
}

void find_opposed_on_target(std::span<const int32_t> fields, const uint64_t* state, int32_t slack, uint64_t* opposed) {
  for (size_t word = 0; word < fields.size() / kUnitGroup; ++word) {
    opposed[word] = 0;
    for (size_t i = 0; i < kUnitGroup; i += kIntLanes) {
      const IntVector field = hn::LoadU(Ints(), &fields[word * kUnitGroup + i]);
      const auto strong = hn::Gt(opposition(field, lanes_that_are_on(state[word], i)), hn::Set(Ints(), slack));
      uint64_t bits = 0;
      hn::StoreMaskBits(Ints(), strong, reinterpret_cast<uint8_t*>(&bits));
      opposed[word] |= bits << i;
    }
  }
}

size_t descend_steepest_on_target(const FieldSteps& steps, int32_t slack, size_t limit, uint64_t* state,
                                  int32_t* fields) {
  SteepestDescent descent(steps.rows.cols, state, fields);
  int32_t greatest = descent.survey([=](size_t i) HWY_ATTR { return hn::LoadU(Ints(), fields + i); });
  size_t flips = 0;
  for (; greatest > slack && flips < limit; ++flips) {
    const size_t unit = descent.find(greatest);
    state[unit / kUnitGroup] ^= uint64_t{1} << unit % kUnitGroup;
    greatest = descent.flip(unit, steps.rows.row(unit));
  }
  return flips;
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(shift_fields_on_target);
HWY_EXPORT(find_opposed_on_target);
HWY_EXPORT(descend_steepest_on_target);

void shift_fields(const FieldSteps& steps, std::span<const std::uint32_t> raised,
                  std::span<const std::uint32_t> lowered, std::int32_t* fields) {
  HWY_DYNAMIC_DISPATCH(shift_fields_on_target)(steps, raised, lowered, fields);
}

void find_opposed(std::span<const std::int32_t> fields, const std::uint64_t* state, std::int32_t slack,
                  std::uint64_t* opposed) {
  HWY_DYNAMIC_DISPATCH(find_opposed_on_target)(fields, state, slack, opposed);
}

size_t descend_steepest(const FieldSteps& steps, std::int32_t slack, size_t limit, std::uint64_t* state,
                        std::int32_t* fields) {
  return HWY_DYNAMIC_DISPATCH(descend_steepest_on_target)(steps, slack, limit, state, fields);
}

}  // namespace spinet::kernels
#endif
