#include "kernels/bit_distance.h"

#include <algorithm>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bit_distance.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::ScalableTag<uint64_t>;
using WordVector = hn::Vec<Words>;
constexpr size_t kWordLanes = hn::MaxLanes(Words());
constexpr size_t kGroupWords = 8 * kWordLanes;

template <bool kMasked>
struct RowPair {
  const uint64_t* probe;
  const uint64_t* known;
  const uint64_t* pattern;

  HWY_INLINE uint64_t word(size_t i) const { return (probe[i] ^ pattern[i]) & (kMasked ? known[i] : ~uint64_t{0}); }
  HWY_INLINE WordVector vector(size_t i) const {
    const WordVector bits = hn::Xor(hn::LoadU(Words(), probe + i), hn::LoadU(Words(), pattern + i));
    return kMasked ? hn::And(bits, hn::LoadU(Words(), known + i)) : bits;
  }
};

// A full adder for each bit: leaves the low bit of sum + a + b in `sum`, and returns the carry.
HWY_INLINE WordVector add_bits(WordVector& sum, WordVector a, WordVector b) {
  const WordVector odd = hn::Xor(a, b);
  const WordVector carry = hn::Or(hn::And(a, b), hn::And(odd, sum));
  sum = hn::Xor(odd, sum);
  return carry;
}

// Harley and Seal's tree of adders needs one population count for eight vectors (Muła, Kurz and Lemire, 2018).
template <class Pair>
HWY_INLINE uint64_t count_groups(const Pair& pair, size_t words) {
  WordVector ones = hn::Zero(Words());
  WordVector twos = ones;
  WordVector fours = ones;
  WordVector total = ones;
  const auto add_four = [&](size_t i) HWY_ATTR {
    const WordVector first = add_bits(ones, pair.vector(i), pair.vector(i + kWordLanes));
    return add_bits(twos, first, add_bits(ones, pair.vector(i + 2 * kWordLanes), pair.vector(i + 3 * kWordLanes)));
  };
  for (size_t i = 0; i < words; i += kGroupWords) {
    const WordVector first = add_four(i);
    total = hn::Add(total, hn::PopulationCount(add_bits(fours, first, add_four(i + 4 * kWordLanes))));
  }
  for (const WordVector lower : {fours, twos, ones}) total = hn::Add(hn::Add(total, total), hn::PopulationCount(lower));
  return hn::GetLane(hn::SumOfLanes(Words(), total));
}

template <bool kMasked>
HWY_INLINE void count_long_rows(RowPair<kMasked> pair, WordRows patterns, uint32_t* out) {
  const size_t grouped = patterns.cols / kGroupWords * kGroupWords;
  for (size_t j = 0; j < patterns.rows; ++j) {
    pair.pattern = patterns.row(j);
    uint64_t count = count_groups(pair, grouped);
    for (size_t i = grouped; i < patterns.cols; ++i) count += hwy::PopCount(pair.word(i));
    out[j] = static_cast<uint32_t>(count);
  }
}

// kRows patterns at a time share the probe's loads and the loop's overhead.
template <size_t kRows, bool kMasked>
HWY_INLINE void count_short_rows(RowPair<kMasked> pair, WordRows patterns, uint32_t* out) {
  size_t j = 0;
  for (; j + kRows <= patterns.rows; j += kRows) {
    uint64_t counts[kRows] = {};
    for (size_t i = 0; i < patterns.cols; ++i) {
      for (size_t k = 0; k < kRows; ++k) {
        pair.pattern = patterns.row(j + k);
        counts[k] += hwy::PopCount(pair.word(i));
      }
    }
    for (size_t k = 0; k < kRows; ++k) out[j + k] = static_cast<uint32_t>(counts[k]);
  }
  if constexpr (kRows > 1) count_short_rows<1>(pair, patterns.slice_rows(j, patterns.rows - j), out + j);
}

template <bool kMasked>
void count_tiles(WordRows probes, WordRows known, WordRows patterns, MatrixView<uint32_t> out) {
  constexpr size_t kTileWords = 2048;  // of patterns: half the first cache
  const size_t tile_rows = std::max<size_t>(1, kTileWords / patterns.cols);
  for (size_t first = 0; first < patterns.rows; first += tile_rows) {
    const WordRows tile = patterns.slice_rows(first, std::min(tile_rows, patterns.rows - first));
    for (size_t i = 0; i < probes.rows; ++i) {
      const RowPair<kMasked> pair{probes.row(i), kMasked ? known.row(i) : nullptr, nullptr};
      if (patterns.cols >= 64) {
        count_long_rows(pair, tile, out.row(i) + first);
      } else {
        count_short_rows<4>(pair, tile, out.row(i) + first);
      }
    }
  }
}

}  // namespace

void count_differences_on_target(WordRows probes, WordRows known, WordRows patterns, MatrixView<uint32_t> out) {
  (known.data != nullptr ? count_tiles<true> : count_tiles<false>)(probes, known, patterns, out);
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(count_differences_on_target);

void count_differences(WordRows probes, WordRows known, WordRows patterns, MatrixView<std::uint32_t> out) {
  HWY_DYNAMIC_DISPATCH(count_differences_on_target)(probes, known, patterns, out);
}

}  // namespace spinet::kernels
#endif
