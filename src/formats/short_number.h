#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace spinet {
namespace short_number {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t each_byte(unsigned char value) { return 0x0101010101010101U * value; }

// The `count` (1 to 8) bytes before `end` as digit values, with zeros in front.
inline std::uint64_t load_digits(const char* end, std::size_t count) {
  std::uint64_t word = 0;
  std::memcpy(&word, end - 8, 8);
  return (word ^ each_byte('0')) & (~std::uint64_t{0} << (64 - 8 * count));
}

// The top bit of each byte that is above 9.
inline std::uint64_t non_digits(std::uint64_t word) { return ((word + each_byte(0x76)) | word) & each_byte(0x80); }

// Lemire, "Number parsing at a gigabyte per second" (2021): pairs, then fours, then all eight.
inline std::uint64_t eight_digits(std::uint64_t word) {
  word = (word * 2561 >> 8) & 0x00FF00FF00FF00FFU;
  word = (word * 6553601 >> 16) & 0x0000FFFF0000FFFFU;
  return word * 42949672960001U >> 32;
}

// Takes out the byte that `mark` flags, if any, by moving the digits before it up.
inline std::uint64_t close_gap(std::uint64_t word, std::uint64_t mark) {
  const std::uint64_t moved = (mark << 1) - (mark != 0 ? 1 : 0);
  return (word & ~moved) | (word << 8 & moved);
}

// Whether `mark` flags no byte, or one that holds `point`.
inline bool is_point(std::uint64_t word, std::uint64_t mark, std::uint64_t point) {
  return ((mark & (mark - 1)) | ((word ^ point) & (mark >> 7) * 0xFF)) == 0;
}

inline std::size_t digits_after(std::uint64_t mark) {
  return 7 - static_cast<std::size_t>(std::countr_zero(mark | std::uint64_t{1} << 63)) / 8;
}

inline constexpr std::array<double, 32> kDivisors = [] {
  std::array<double, 32> powers{1, -1};
  for (std::size_t i = 2; i < powers.size(); ++i) powers[i] = powers[i - 2] * 10;
  return powers;
}();

}  // namespace short_number

/// Parses the usual cell, such as "-12.345", of up to 16 characters after the sign, without a branch for each digit.
/// The digits and the power of ten are exact as doubles, so their quotient is correctly rounded (Clinger, 1990).
/// Returns false for anything else. The 16 bytes before `end` and the one at it must be readable.
[[gnu::always_inline]] inline bool parse_short_number(const char* begin, const char* end, char decimal, double& value) {
  using namespace short_number;
  const std::size_t negative = *begin == '-' ? 1 : 0;
  const std::size_t size = static_cast<std::size_t>(end - begin) - negative;
  const std::uint64_t point = each_byte(decimal ^ '0');
  std::uint64_t digits = 0;
  std::size_t decimals = 0;
  if (size - 1 < 8) {
    const std::uint64_t word = load_digits(end, size);
    const std::uint64_t mark = non_digits(word);
    if (!is_point(word, mark, point) || (size | (mark == 0 ? 2 : 0)) == 1) return false;
    digits = eight_digits(close_gap(word, mark));
    decimals = digits_after(mark);
  } else if (size - 1 < 16) {
    const std::uint64_t low = load_digits(end, 8);
    const std::uint64_t high = load_digits(end - 8, size - 8);
    const std::uint64_t low_mark = non_digits(low);
    const std::uint64_t high_mark = non_digits(high);
    if (!is_point(low, low_mark, point) || !is_point(high, high_mark, point)) return false;
    if (low_mark != 0 && high_mark != 0) return false;
    digits = eight_digits(close_gap(high, high_mark)) * (low_mark != 0 ? 10'000'000 : 100'000'000) +
             eight_digits(close_gap(low, low_mark));
    decimals = high_mark != 0 ? 8 + digits_after(high_mark) : digits_after(low_mark);
  } else {
    return false;
  }
  value = static_cast<double>(static_cast<std::int64_t>(digits)) / kDivisors[2 * decimals + negative];
  return true;
}

}  // namespace spinet
