#pragma once

#include <memory>

#include "core/bits.h"
#include "core/random.h"
#include "kernels/bit_distance.h"
#include "spinet/recall.h"

namespace spinet::hopfield {

/// Rows of pixels. Copies share them.
struct Patterns {
  BitView bits;
  std::shared_ptr<const void> owner;

  size_t size() const { return bits.rows; }
  size_t pixels() const { return bits.cols; }
  size_t words() const { return words_for(bits.cols); }
  kernels::WordRows rows() const { return {bits.on, size(), words()}; }
  ConstBits operator[](size_t row) const { return rows()[row]; }

  Pattern copy(size_t row) const;
};

/// Takes over rows of `words_for(pixels)` words, all known.
Patterns own_patterns(Matrix<std::uint64_t> rows, size_t pixels);

size_t distance(ConstBits a, ConstBits b);

/// Flips each known pixel with this probability.
void add_noise(Pattern& pattern, double noise, Random& random);

/// Writes `scale` for each bit that is on and `-scale` for each that is off.
void spread_signs(ConstBits bits, std::span<float> signs, float scale = 1);

/// The width at which the patterns look most like pictures: each row of pixels is much like the one above it.
size_t likely_width(const Patterns& patterns);

}  // namespace spinet::hopfield
