#include "models/hopfield/patterns.h"

#include <algorithm>
#include <cmath>

namespace spinet::hopfield {

Pattern Patterns::copy(size_t row) const {
  Pattern pattern{pixels(), {(*this)[row].begin(), (*this)[row].end()}};
  if (bits.known == nullptr) return pattern;
  const ConstBits known(bits.known + row * words(), words());
  if (count_bits(known) < pixels()) pattern.known.assign(known.begin(), known.end());
  return pattern;
}

Patterns own_patterns(Matrix<std::uint64_t> rows, size_t pixels) {
  const auto owner = std::make_shared<Matrix<std::uint64_t>>(std::move(rows));
  return {{.on = owner->row(0), .rows = owner->rows(), .cols = pixels}, owner};
}

size_t distance(ConstBits a, ConstBits b) {
  std::uint32_t count = 0;
  kernels::count_differences({a.data(), 1, a.size()}, {}, {b.data(), 1, b.size()}, {&count, 1, 1});
  return count;
}

void add_noise(Pattern& pattern, double noise, Random& random) {
  if (noise <= 0) return;
  // The gaps between flips are geometric: one draw for each flip, not for each pixel.
  const double scale = 1 / std::log1p(-noise);
  for (double place = 0;; ++place) {
    place += std::floor(std::log(1 - random.uniform()) * scale);
    if (!(place < static_cast<double>(pattern.size))) return;
    if (const auto pixel = static_cast<size_t>(place); pattern.is_known(pixel)) flip_bit(pattern.on, pixel);
  }
}

void spread_signs(ConstBits bits, std::span<float> signs, float scale) {
  std::fill(signs.begin(), signs.end(), -scale);
  for_each_bit(bits, [&](size_t i) { signs[i] = scale; });
}

size_t likely_width(const Patterns& patterns) {
  constexpr size_t kSampledPixels = 1 << 16;
  constexpr size_t kMostAspect = 4;
  const size_t pixels = patterns.pixels();
  const size_t sampled = std::min(patterns.size(), ceil_div(kSampledPixels, pixels));
  size_t best = pixels;
  double least_change = 2;
  for (size_t width = 3; width <= pixels / 3; ++width) {
    const size_t height = pixels / width;
    if (pixels % width != 0 || width > kMostAspect * height || height > kMostAspect * width) continue;
    size_t changes = 0;
    for (size_t k = 0; k < sampled; ++k) {
      const ConstBits bits = patterns[k * patterns.size() / sampled];
      for (size_t i = width; i < pixels; ++i) changes += bit_at(bits, i) != bit_at(bits, i - width) ? 1 : 0;
    }
    // Where the pixels tell nothing, the squarest shape wins.
    const double oblong = std::abs(std::log(static_cast<double>(width) / static_cast<double>(height)));
    const double change = static_cast<double>(changes) / static_cast<double>(sampled * (pixels - width)) + oblong / 100;
    if (change < least_change) best = width;
    least_change = std::min(least_change, change);
  }
  return best;
}

}  // namespace spinet::hopfield
