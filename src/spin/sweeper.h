#pragma once

#include <span>

#include "kernels/sweep.h"
#include "spin/graph.h"
#include "spin/replicas.h"

namespace spinet::spin {

using kernels::NextTemperature;
using kernels::SweepStatus;

struct SweeperOptions {
  FlipRule rule = FlipRule::gibbs;
  /// Lanes reuse each other's random numbers, at other spins. On a sparse graph that is several times faster, and
  /// each lane is still an exact chain, but the lanes are no longer strictly independent: for search, not sampling.
  bool shared_noise = false;
};

/// Updates the spins of a graph one after another, in all lanes at once. At temperature 0 a spin flips only where that
/// lowers the energy. Making one costs about as much as a few sweeps, so where weights change, make another.
/// It keeps no reference to the graph, and many threads may use it at once.
class Sweeper {
 public:
  explicit Sweeper(const Graph& graph, const SweeperOptions& options = {});

  /// Sweeps until `next` says to end, and returns how often. A spin keeps its state in the lanes where it is on in
  /// `clamped`.
  size_t sweep(Replicas& replicas, Random& random, NextTemperature next, const Replicas* clamped = nullptr) const {
    return kernels::sweep(plan_, replicas.data(), clamped != nullptr ? clamped->data() : nullptr, random, next);
  }

  /// One sweep at each of the temperatures.
  void sweep_at(std::span<const double> temperatures, Replicas& replicas, Random& random,
                const Replicas* clamped = nullptr) const;

  /// Sweeps at temperature 0 until nothing changes, or `limit` times. Returns whether the replicas came to rest.
  bool descend(Replicas& replicas, size_t limit, const Replicas* clamped = nullptr) const;

  /// Whether every field is summed in integers, without rounding.
  bool exact() const { return plan_.float32.sites.empty(); }

  const kernels::SweepPlan& plan() const { return plan_; }

 private:
  kernels::SweepPlan plan_;
};

/// Descends to states in which no single flip lowers the energy, as double precision sees it.
void descend_exactly(const Graph& graph, const Sweeper& sweeper, Replicas& replicas);

}  // namespace spinet::spin
