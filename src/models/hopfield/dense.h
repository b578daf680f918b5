#pragma once

#include <atomic>
#include <vector>

#include "models/hopfield/motion.h"
#include "models/hopfield/rules.h"

namespace spinet::hopfield {

/// Krotov and Hopfield's dense memory (2016). With the overlaps m_k = x_k . s, its energy is
/// -log(sum exp(beta m_k)) / beta, or -(sum max(0, m_k)^n)^(1/n). A unit's field is the patterns' vote, each weighted
/// by the slope at its overlap. The energy is concave in s, so following the field never raises it.
class DenseDynamics {
 public:
  DenseDynamics(Patterns patterns, const Storage& storage);

  /// Whether the nearest pattern outvotes all others together, so that every descent leads straight to it.
  bool is_decisive() const { return decisive_; }

  /// `distances` are from the probe's known pixels to each pattern, and are overwritten.
  Rest settle(const Motion& motion, Random& random, ConstBits known, Bits state,
              std::span<std::uint32_t> distances) const;

 private:
  struct Voter {
    ConstBits bits;
    size_t distance;
    double weight;
  };

  /// Relative to that of the nearest pattern.
  double weight(size_t distance, size_t least) const;
  double energy(std::span<const std::uint32_t> distances) const;
  double energy_at(size_t pattern, std::span<std::uint32_t> distances) const;
  void measure(ConstBits state, std::span<std::uint32_t> distances) const;
  size_t call_voters(std::span<const std::uint32_t> distances, bool all, std::vector<Voter>& voters) const;
  const Voter& weigh(std::span<Voter> voters) const;
  size_t sweep(const Motion& motion, Random* heat, size_t limit, Bits state, std::span<std::uint32_t> distances) const;

  Patterns patterns_;
  double sharpness_;
  size_t degree_;  // 0 for the exponential
  bool decisive_;
  std::vector<double> slopes_;                         // exponential: by distance beyond the least; else by distance
  mutable std::vector<std::atomic<double>> energies_;  // of each pattern; 0 until it is first recalled
};

}  // namespace spinet::hopfield
