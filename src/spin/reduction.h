#pragma once

#include <span>
#include <vector>

#include "spin/graph.h"
#include "spinet/anneal.h"

namespace spinet::spin {

/// A graph without its clamped spins and, if asked, without those whose best state follows from their neighbours'.
/// The core's energy differs by a constant from the least that the whole graph has for the same core spins.
class Reduction {
 public:
  Reduction(Graph graph, std::span<const Clamp> clamps, bool eliminate);

  const Graph& core() const { return core_; }

  /// For each spin of the core, its index in the whole graph.
  std::span<const std::uint32_t> kept() const { return kept_; }

  /// The whole graph's states for states of the core. Ties fall at random.
  Replicas expand(Replicas core_states, Random& random) const;

 private:
  Graph core_;
  std::vector<std::uint32_t> kept_;
  std::vector<std::uint32_t> removed_;  // in the order of their removal
  kernels::FieldRows removed_rows_;     // as each stood when it was removed
};

}  // namespace spinet::spin
