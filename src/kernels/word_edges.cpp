#include "kernels/word_edges.h"

#include <bit>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/word_edges.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Lowers 64 bytes, and returns a bit for each that belongs to a word.
HWY_INLINE std::uint64_t lower_and_mark(std::int8_t* block, bool& is_ascii) {
  const hn::CappedTag<std::int8_t, 64> d;
  const auto within = [d](auto bytes, char first, char last) HWY_ATTR {
    return hn::And(hn::Gt(bytes, hn::Set(d, first - 1)), hn::Lt(bytes, hn::Set(d, last + 1)));
  };
  std::uint64_t marks = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, block + i);
    const auto lowered = hn::Or(bytes, hn::Set(d, 0x20));
    const auto letters = within(lowered, 'a', 'z');
    const auto beyond = hn::Lt(bytes, hn::Zero(d));
    const auto others = hn::Or(within(bytes, '0', '9'), hn::Eq(bytes, hn::Set(d, '_')));
    hn::StoreU(hn::IfThenElse(letters, lowered, bytes), d, block + i);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Or(hn::Or(letters, others), beyond), reinterpret_cast<std::uint8_t*>(&bits));
    marks |= bits << i;
    is_ascii &= hn::AllFalse(d, beyond);
  }
  return marks;
}

}  // namespace

WordEdges find_word_edges_on_target(char* text, size_t size, std::uint32_t* edges) {
  WordEdges found;
  std::uint64_t carry = 0;
  for (size_t block = 0; block < size; block += 64) {
    const std::uint64_t marks = lower_and_mark(reinterpret_cast<std::int8_t*>(text + block), found.is_ascii);
    std::uint64_t changes = marks ^ (marks << 1 | carry);
    carry = marks >> 63;
    std::uint32_t* edge = edges + found.count;
    found.count += hwy::PopCount(changes);
    while (changes != 0) {  // eight at a time, some of them idle, so that the loop's length is easier to predict
      HWY_UNROLL(8)
      for (int i = 0; i < 8; ++i, changes &= changes - 1) *edge++ = block + std::countr_zero(changes);
    }
  }
  return found;
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(find_word_edges_on_target);

WordEdges find_word_edges(char* text, std::size_t size, std::uint32_t* edges) {
  return HWY_DYNAMIC_DISPATCH(find_word_edges_on_target)(text, size, edges);
}

}  // namespace spinet::kernels
#endif
