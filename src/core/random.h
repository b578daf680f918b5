#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <string_view>
#include <utility>

namespace spinet {

/// A random stream keyed by (seed, task, counter), so that no result depends on which thread draws it.
/// SplitMix64: Steele, Lea and Flood (2014).
class Random {
 public:
  Random(std::uint64_t seed, std::string_view task) : state_(mix(seed + kGamma)) {
    for (const char letter : task) state_ = mix(state_ + static_cast<unsigned char>(letter));
  }

  /// An independent stream for one numbered part of the task. This stream does not advance.
  Random fork(std::uint64_t part) const { return Random(mix(mix(state_) ^ mix(part + kGamma))); }

  std::uint64_t bits() { return mix(state_ += kGamma); }

  /// Uniform in [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  /// Uniform in [0, bound), by Lemire's multiplication.
  std::uint64_t below(std::uint64_t bound) { return (static_cast<__uint128_t>(bits()) * bound) >> 64; }

  /// N(0, 1), by Box and Muller's transform.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <class T>
  void shuffle(std::span<T> items) {
    for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[below(left)]);
  }

 private:
  static constexpr std::uint64_t kGamma = 0x9e3779b97f4a7c15;

  explicit Random(std::uint64_t state) : state_(state) {}

  static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace spinet
