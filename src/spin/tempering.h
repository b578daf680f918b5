#pragma once

#include <span>

#include "spin/replicas.h"
#include "spin/schedule.h"

namespace spinet::spin {

/// The exchange step of parallel tempering (Hukushima and Nemoto, 1996). `rungs[k]` is kept at `temperatures[k]`, and
/// each lane is a ladder of its own. Neighbours swap states, and energies with them, by Metropolis's rule.
void exchange_replicas(std::span<Replicas> rungs, std::span<LaneValues> energies, std::span<const double> temperatures,
                       Random& random);

/// Sees the rungs after so many sweeps.
using WatchRungs = FunctionRef<void(size_t sweeps, std::span<const Replicas> rungs)>;

/// Tempers a ladder in each lane, from `states` at every rung, until `fraction_after` says to end. It leaves in
/// `states` the best that each ladder met or, without `keep_best`, a sample at the last temperature. Returns the sweeps
/// made.
size_t run_tempering(const Graph& graph, const Sweeper& sweeper, std::span<const double> temperatures, bool keep_best,
                     Replicas& states, Random& random, FractionAfter fraction_after, WatchRungs at_end);

}  // namespace spinet::spin
