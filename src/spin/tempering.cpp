#include "spin/tempering.h"

#include <cmath>
#include <utility>

namespace spinet::spin {

void exchange_replicas(std::span<Replicas> rungs, std::span<LaneValues> energies, std::span<const double> temperatures,
                       Random& random) {
  for (size_t k = 0; k + 1 < rungs.size(); ++k) {
    LaneMask swaps = 0;
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const double gap = energies[k][lane] - energies[k + 1][lane];
      if (random.uniform() >= std::exp(gap / temperatures[k] - gap / temperatures[k + 1])) continue;
      swaps |= LaneMask{1} << lane;
      std::swap(energies[k][lane], energies[k + 1][lane]);
    }
    rungs[k].swap_lanes(rungs[k + 1], swaps);
  }
}

size_t run_tempering(const Graph& graph, const Sweeper& sweeper, std::span<const double> temperatures, bool keep_best,
                     Replicas& states, Random& random, FractionAfter fraction_after, WatchRungs at_end) {
  constexpr size_t kSweepsBetweenExchanges = 16;  // the energies cost about ten sweeps
  std::vector<Replicas> rungs(temperatures.size(), states);
  std::vector<LaneValues> energies(rungs.size());
  LaneValues best = graph.energies(states);
  for (size_t sweeps = 0;;) {
    size_t round = 0;
    while (round < kSweepsBetweenExchanges && fraction_after(sweeps + round)) ++round;
    if (round == 0) {
      at_end(sweeps, rungs);
      return sweeps;
    }
    sweeps += round;
    for (size_t k = 0; k < rungs.size(); ++k) {
      sweeper.sweep_at(std::vector<double>(round, temperatures[k]), rungs[k], random);
      energies[k] = graph.energies(rungs[k]);
      if (keep_best) keep_better(states, best, rungs[k], energies[k]);
    }
    exchange_replicas(rungs, energies, temperatures, random);
    if (!keep_best) states = rungs.back();
  }
}

}  // namespace spinet::spin
