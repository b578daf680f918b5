#pragma once

#include "models/boltzmann/group_links.h"
#include "spin/sweeper.h"

namespace spinet::boltzmann {

/// Gibbs sweeps of a general machine, which must not change while this is in use. A unit keeps its state in the
/// lanes where it is on in `clamped`.
class Gibbs {
 public:
  explicit Gibbs(const General& machine);

  spin::Replicas uniform_states(Random& random) const;

  /// Makes so many sweeps at the machine's temperature divided by `beta_of(sweep)`, which is above 0, and calls
  /// `after(sweep)` after each. One call for all lets a dense machine keep its fields between them.
  void run(spin::Replicas& replicas, size_t sweeps, FunctionRef<double(size_t)> beta_of,
           FunctionRef<void(size_t)> after, Random& random, const spin::Replicas* clamped = nullptr) const;

  /// In one lane, updates as many units as `free` holds, each picked from it at random. None may be in a group.
  void probe(spin::Replicas& replicas, size_t lane, std::span<const size_t> free, double beta, Random& random) const;

  spin::LaneValues log_weights(const spin::Replicas& replicas) const;

 private:
  void sweep_with_groups(spin::Replicas& replicas, double beta, Random& random, const spin::Replicas* clamped) const;
  void redraw_groups(spin::Replicas& replicas, double beta, Random& random, const spin::Replicas* clamped) const;
  std::array<float, spin::kLanes> fields_on(size_t unit, const spin::Replicas& replicas) const;

  const General& machine_;
  GroupLinks group_links_;
  spin::Graph graph_;  ///< Of the other terms.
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
