#pragma once

#include <algorithm>

#include "core/stopwatch.h"

namespace spinet::bench {

/// The seconds of one call of `work`: the best of several rounds of `calls` each.
template <class Work>
double best_seconds(std::size_t calls, const Work& work, int rounds = 7) {
  double best = 1e30;
  for (int round = 0; round < rounds; ++round) {
    const Stopwatch stopwatch;
    for (std::size_t call = 0; call < calls; ++call) work(call);
    best = std::min(best, stopwatch.seconds() / static_cast<double>(calls));
  }
  return best;
}

}  // namespace spinet::bench
