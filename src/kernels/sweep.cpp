#include "kernels/sweep.h"

#include <algorithm>
#include <bit>
#include <span>
#include <type_traits>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sweep.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/flip_noise-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

using Site = SiteList::Site;

// One number of type T for each replica, and the moves between that and the replicas' state bytes.
template <class T>
struct LanesOf {
  using D = hn::CappedTag<T, kLanes>;
  using Bits = hn::RebindToSigned<D>;
  using Bytes = hn::Rebind<int8_t, D>;
  using V = hn::Vec<D>;
  static constexpr size_t kWidth = hn::MaxLanes(D());
  static constexpr size_t kVectors = kLanes / kWidth;

  static HWY_INLINE V broadcast(uint32_t pattern) {
    return hn::BitCast(D(), hn::Set(hn::CappedTag<uint32_t, kLanes * sizeof(T) / 4>(), pattern));
  }

  // All ones where the spin is on.
  static HWY_INLINE V widen(hn::Vec<Bytes> states) {
    if constexpr (sizeof(T) == 1) {
      return states;
    } else {
      return hn::BitCast(D(), hn::PromoteTo(Bits(), states));
    }
  }

  static HWY_INLINE hn::Vec<Bytes> narrow(V mask) {
    if constexpr (sizeof(T) == 1) {
      return mask;
    } else {
      return hn::DemoteTo(Bytes(), hn::BitCast(Bits(), mask));
    }
  }

  static HWY_INLINE V negate_where(V mask, V values) {
    if constexpr (std::is_integral_v<T>) {
      return hn::Sub(hn::Xor(values, mask), mask);
    } else {
      return hn::Xor(values, hn::And(mask, hn::SignBit(D())));
    }
  }
};

// The neighbours' states, as they are kept. `on` gives all ones in those lanes of vector v where a spin is on.
struct ByteStates {
  const int8_t* states;

  template <class L>
  HWY_INLINE typename L::V on(uint32_t row, size_t v) const {
    return L::widen(hn::Load(typename L::Bytes(), states + row + v * L::kWidth));
  }
  HWY_INLINE void update(uint32_t /*row*/) const {}
};

// A copy with a bit for each state, which still fits the caches where a large graph's bytes do not.
struct BitStates {
  const int8_t* states;
  uint32_t* bits;

  template <class L>
  HWY_INLINE typename L::V on(uint32_t row, size_t v) const {
    const uint64_t word = bits[row / kLanes] >> (v * L::kWidth);
    return hn::VecFromMask(typename L::D(), hn::LoadMaskBits(typename L::D(), reinterpret_cast<const uint8_t*>(&word)));
  }
  HWY_INLINE void update(uint32_t row) const {
    using L = LanesOf<int8_t>;
    uint32_t lanes = 0;
    for (size_t v = 0; v < L::kVectors; ++v) {
      uint64_t word = 0;
      hn::StoreMaskBits(L::D(), hn::MaskFromVec(ByteStates{states}.on<L>(row, v)), reinterpret_cast<uint8_t*>(&word));
      lanes |= static_cast<uint32_t>(word << (v * L::kWidth));
    }
    bits[row / kLanes] = lanes;
  }
};

// Sums each field anew from the neighbours. Integer sums may wrap on the way: only the total has to fit.
template <class T, class States>
struct SummedFields {
  using L = LanesOf<T>;
  const SiteList::Link* link;
  States states;

  HWY_INLINE void note_flips(const Site& site, const int8_t* /*flips*/) { states.update(site.row); }

  HWY_INLINE void read(const Site& site, typename L::V* fields) {
    for (size_t v = 0; v < L::kVectors; ++v) fields[v] = L::broadcast(site.base);
    const auto add = [&](const SiteList::Link& from) HWY_ATTR {
      const auto weight = L::broadcast(from.weight);
      for (size_t v = 0; v < L::kVectors; ++v) {
        const auto on = states.template on<L>(from.row, v);
        fields[v] = hn::Add(fields[v], hn::And(on, weight));
      }
    };
    size_t left = site.links;
    for (; left >= 4; left -= 4, link += 4) {
      for (size_t k = 0; k < 4; ++k) add(link[k]);
    }
    for (; left > 0; --left) add(*link++);
  }
};

// Counts the neighbours that are on: one load and one addition for each link.
template <class States>
struct CountedFields {
  using L = LanesOf<int8_t>;
  const uint32_t* row;
  States states;

  HWY_INLINE void note_flips(const UnitSiteList::Site& site, const int8_t* /*flips*/) { states.update(site.row); }

  HWY_INLINE void read(const UnitSiteList::Site& site, L::V* fields) {
    L::V positive[L::kVectors];
    L::V negative[L::kVectors];
    sum_rows(site.positive, positive);
    sum_rows(site.negative, negative);
    for (size_t v = 0; v < L::kVectors; ++v) {
      const L::V excess = hn::Sub(negative[v], positive[v]);  // a state that is on counts -1
      fields[v] = hn::Add(hn::Add(excess, excess), L::broadcast(site.base));
    }
  }

  HWY_INLINE void sum_rows(size_t count, L::V* sums) {
    for (size_t v = 0; v < L::kVectors; ++v) {
      const auto load = [&](size_t k) HWY_ATTR { return states.template on<L>(row[k], v); };
      L::V sum = hn::Zero(L::D());
      size_t k = 0;
      for (; k + 4 <= count; k += 4) {
        sum = hn::Add(sum, hn::Add(hn::Add(load(k), load(k + 1)), hn::Add(load(k + 2), load(k + 3))));
      }
      if ((count & 2) != 0) sum = hn::Add(sum, hn::Add(load(k), load(k + 1)));
      if ((count & 1) != 0) sum = hn::Add(sum, load(count - 1));
      sums[v] = sum;
    }
    row += count;
  }
};

// Keeps every field, and adds a row of weights for each flip. Few visits flip, so on a dense graph that is less work.
struct KeptFields {
  using L = LanesOf<float>;
  const SweepPlan& plan;
  const int8_t* states;
  MatrixView<float> kept;  // a row for each lane

  void refresh() {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      for (size_t i = 0; i < kept.cols; ++i) kept(lane, i) = std::bit_cast<float>(plan.float32.sites[i].base);
    }
    for (const Site& site : plan.float32.sites) note_flips(site, states + site.row);
  }

  HWY_INLINE void read(const Site& site, L::V* fields) {
    const auto offsets = hn::Mul(hn::Iota(L::Bits(), 0), hn::Set(L::Bits(), static_cast<int32_t>(kept.stride)));
    for (size_t v = 0; v < L::kVectors; ++v) {
      fields[v] = hn::GatherIndex(L::D(), kept.row(v * L::kWidth) + index_of(site), offsets);
    }
  }

  HWY_INLINE void note_flips(const Site& site, const int8_t* flips) {
    const float* weights = plan.dense.row(index_of(site));
    const size_t count = padded(kept.cols);
    for (uint32_t lanes = lanes_on(flips); lanes != 0; lanes &= lanes - 1) {
      const auto lane = static_cast<size_t>(std::countr_zero(lanes));
      const L::V sign = hn::Set(L::D(), states[site.row + lane] == kOn ? 1.0F : -1.0F);
      float* fields = kept.row(lane);
      for (size_t first = 0; first < count; first += kPadding) {
        for (size_t v = 0; v < kPadding / L::kWidth; ++v) {
          const size_t i = first + v * L::kWidth;
          hn::Store(hn::MulAdd(sign, hn::Load(L::D(), weights + i), hn::Load(L::D(), fields + i)), L::D(), fields + i);
        }
      }
    }
  }

  size_t index_of(const Site& site) const { return static_cast<size_t>(&site - plan.float32.sites.data()); }
};

struct SweepJob {
  int8_t* states;
  const int8_t* clamped;
  bool shared_noise;
  Random& random;
  FlipNoise noise;
  float half_temperature = 0;
  bool is_large = false;  // the states do not fit the caches
};

// Visits each site once in every lane. Returns whether anything flipped.
template <class T, class AnySite, class Fields>
HWY_NOINLINE bool visit_sites(const std::vector<AnySite>& sites, Fields source, SweepJob& job) {
  using L = LanesOf<T>;
  constexpr size_t kChunk = 256;  // sites whose thresholds are drawn together, and stay in the first cache
  const typename L::D d;
  const typename L::Bytes bytes;
  int8_t* const states = job.states;
  const int8_t* const clamped = job.clamped;
  alignas(64) T thresholds[kChunk * kLanes];
  auto flipped = hn::Zero(bytes);
  for (size_t first = 0; first < sites.size(); first += kChunk) {
    const auto chunk = std::span(sites).subspan(first, std::min(kChunk, sites.size() - first));
    for (size_t i = 0; job.is_large && i < chunk.size(); ++i) __builtin_prefetch(states + chunk[i].row, 1);
    // A site reads kLanes thresholds in a row. Shared, these windows overlap and come in a random order: a threshold
    // serves each lane at another site and no lane twice, so that each lane by itself is still an exact chain.
    const size_t slots = std::bit_ceil(chunk.size());
    const size_t step = job.shared_noise ? job.random.bits() | 1 : kLanes;
    const size_t wrap = job.shared_noise ? slots - 1 : ~size_t{0};
    job.noise.fill(job.half_temperature, job.shared_noise ? slots + kLanes : chunk.size() * kLanes, thresholds);
    size_t window = 0;
    for (const AnySite& site : chunk) {
      typename L::V fields[L::kVectors];
      source.read(site, fields);
      alignas(kLanes) int8_t flips[kLanes];
      for (size_t v = 0; v < L::kVectors; ++v) {
        const size_t at = site.row + v * L::kWidth;
        const auto state = hn::Load(bytes, states + at);
        const auto saving = L::negate_where(L::widen(state), fields[v]);
        auto flip = L::narrow(hn::VecFromMask(d, hn::Gt(saving, hn::LoadU(d, thresholds + window + v * L::kWidth))));
        if (HWY_UNLIKELY(clamped != nullptr)) flip = hn::AndNot(hn::Load(bytes, clamped + at), flip);
        hn::Store(hn::Xor(state, flip), bytes, states + at);
        hn::Store(flip, bytes, flips + v * L::kWidth);
        flipped = hn::Or(flipped, flip);
      }
      source.note_flips(site, flips);
      window = (window + step) & wrap;
    }
  }
  return !hn::AllTrue(bytes, hn::Eq(flipped, hn::Zero(bytes)));
}

template <class T, class States>
bool visit_list(const SiteList& list, States states, SweepJob& job) {
  return visit_sites<T>(list.sites, SummedFields<T, States>{list.links.data(), states}, job);
}

template <class States>
bool visit_lists(const SweepPlan& plan, States states, SweepJob& job) {
  bool flipped = visit_sites<int8_t>(plan.counted.sites, CountedFields<States>{plan.counted.rows.data(), states}, job);
  flipped |= visit_list<int8_t>(plan.int8, states, job);
  flipped |= visit_list<int16_t>(plan.int16, states, job);
  flipped |= visit_list<float>(plan.float32, states, job);
  return flipped;
}

// Nothing for a graph whose bytes fit the caches.
AlignedVector<uint32_t> bits_if_large(const SweepPlan& plan, const int8_t* states) {
  constexpr size_t kCachedBytes = size_t{6} << 20;
  const size_t spins =
      plan.counted.sites.size() + plan.int8.sites.size() + plan.int16.sites.size() + plan.float32.sites.size();
  AlignedVector<uint32_t> bits(spins * kLanes > kCachedBytes ? spins : 0);
  for (size_t spin = 0; spin < bits.size(); ++spin) bits[spin] = lanes_on(states + spin * kLanes);
  return bits;
}

}  // namespace

size_t sweep_lanes(const SweepPlan& plan, int8_t* states, const int8_t* clamped, Random& random, NextTemperature next) {
  constexpr size_t kRefreshSweeps = 256;  // before rounding errors build up in kept fields
  SweepJob job{states, clamped, plan.shared_noise, random, FlipNoise(plan, random)};
  const bool dense = plan.dense.rows() > 0;
  Matrix<float> fields = dense ? padded_matrix(kLanes, plan.dense.rows()) : Matrix<float>();
  KeptFields kept{plan, states, fields.view()};
  AlignedVector<uint32_t> bits = bits_if_large(plan, states);
  job.is_large = !bits.empty();
  SweepStatus status;
  while (const std::optional<double> temperature = next(status)) {
    job.half_temperature = static_cast<float>(std::min(*temperature / plan.unit / 2, 1e36));
    if (dense) {
      if (status.sweeps % kRefreshSweeps == 0) kept.refresh();
      status.settled = !visit_sites<float>(plan.float32.sites, kept, job);
    } else if (bits.empty()) {
      status.settled = !visit_lists(plan, ByteStates{states}, job);
    } else {
      status.settled = !visit_lists(plan, BitStates{states, bits.data()}, job);
    }
    ++status.sweeps;
  }
  return status.sweeps;
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(sweep_lanes);

size_t sweep(const SweepPlan& plan, std::int8_t* states, const std::int8_t* clamped, Random& random,
             NextTemperature next) {
  return HWY_DYNAMIC_DISPATCH(sweep_lanes)(plan, states, clamped, random, next);
}

}  // namespace spinet::kernels
#endif
