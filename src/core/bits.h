#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "core/matrix.h"

// Bits in 64-bit words: bit i is bit i % 64 of word i / 64, and the spare bits of the last word are 0.
namespace spinet {

using Bits = std::span<std::uint64_t>;
using ConstBits = std::span<const std::uint64_t>;

constexpr size_t words_for(size_t bits) { return ceil_div(bits, 64); }

inline bool bit_at(ConstBits bits, size_t i) { return (bits[i / 64] >> i % 64 & 1) != 0; }
inline void set_bit(Bits bits, size_t i, bool on = true) { bits[i / 64] |= std::uint64_t{on} << i % 64; }
inline void flip_bit(Bits bits, size_t i) { bits[i / 64] ^= std::uint64_t{1} << i % 64; }

inline void clear_spare_bits(Bits bits, size_t size) {
  if (size % 64 != 0) bits.back() &= (std::uint64_t{1} << size % 64) - 1;
}

inline void invert_bits(Bits bits, size_t size) {
  for (std::uint64_t& word : bits) word = ~word;
  clear_spare_bits(bits, size);
}

inline size_t count_bits(ConstBits bits) {
  size_t count = 0;
  for (const std::uint64_t word : bits) count += std::popcount(word);
  return count;
}

/// Calls `visit(i)` for each bit that is set in the words `word_at(0)` to `word_at(words - 1)`.
template <class WordAt, class Visit>
void for_each_bit(size_t words, const WordAt& word_at, const Visit& visit) {
  for (size_t w = 0; w < words; ++w) {
    for (std::uint64_t word = word_at(w); word != 0; word &= word - 1) visit(64 * w + std::countr_zero(word));
  }
}

template <class Visit>
void for_each_bit(ConstBits bits, const Visit& visit) {
  const auto word_at = [bits](size_t w) { return bits[w]; };
  for_each_bit(bits.size(), word_at, visit);
}

/// Calls `visit(i)` for each bit in which two rows differ.
template <class Visit>
void for_each_difference(ConstBits a, ConstBits b, const Visit& visit) {
  const auto word_at = [a, b](size_t w) { return a[w] ^ b[w]; };
  for_each_bit(a.size(), word_at, visit);
}

}  // namespace spinet
