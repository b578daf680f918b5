#pragma once

#include "spin/graph.h"
#include "spin/replicas.h"

namespace spinet::spin {

/// Improves the best lane with whatever the others do better. The spins on which two states differ fall into connected
/// clusters, and each cluster can be taken over by itself (Möbius, Freisleben, Merz and Schreiber, 1999). On a large
/// sparse graph every replica has its own local defects, so the result is better than any of them.
void recombine_into_best(const Graph& graph, Replicas& replicas);

}  // namespace spinet::spin
