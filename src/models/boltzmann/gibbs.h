#pragma once

#include "models/boltzmann/general.h"
#include "spin/sweeper.h"

namespace spinet::boltzmann {

/// Gibbs sweeps of a general machine, with the weights that it had when this was made. A unit keeps its state in the
/// lanes where it is on in `clamped`.
class Gibbs {
 public:
  explicit Gibbs(const General& machine);

  spin::Replicas uniform_states(Random& random) const;

  /// At the machine's temperature divided by `beta`, which is above 0.
  void sweep(spin::Replicas& replicas, double beta, Random& random, const spin::Replicas* clamped = nullptr) const;

  /// Cools to the machine's temperature.
  void anneal(spin::Replicas& replicas, size_t sweeps, Random& random, const spin::Replicas* clamped = nullptr) const;

 private:
  void redraw_group(size_t first, size_t size, double beta, spin::LaneMask held, spin::Replicas& replicas,
                    Random& random) const;

  Units visible_;
  spin::Graph graph_;
  spin::Sweeper sweeper_;
};

/// States that were met, as a row of bits for each unit. Threads may fill different slots at once.
class Tallies {
 public:
  Tallies(size_t units, size_t slots) : masks_(slots, units), lanes_(slots) {}

  void record(size_t slot, const spin::Replicas& replicas, spin::LaneMask lanes = spin::kAllLanes);

  /// For each term, the share of the states in which both its units are on.
  std::vector<double> both_on(std::span<const Term> terms) const;

 private:
  Matrix<spin::LaneMask> masks_;
  std::vector<spin::LaneMask> lanes_;
};

/// The first `count` lanes.
constexpr spin::LaneMask first_lanes(size_t count) {
  return count < spin::kLanes ? (spin::LaneMask{1} << count) - 1 : spin::kAllLanes;
}

}  // namespace spinet::boltzmann
