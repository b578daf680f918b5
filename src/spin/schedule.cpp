#include "spin/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spinet::spin {

double Schedule::at(double fraction) const {
  if (shape_ == Cooling::given) {
    return steps_[std::min(static_cast<size_t>(fraction * static_cast<double>(steps_.size())), steps_.size() - 1)];
  }
  const double hot = steps_.front();
  const double cold = steps_.back();
  if (shape_ == Cooling::linear || hot == cold || fraction <= 0 || fraction >= 1) return std::lerp(hot, cold, fraction);
  const double shift = shape_ == Cooling::automatic ? 10 * cold : 0;
  return std::exp(std::lerp(std::log(hot + shift), std::log(cold + shift), fraction)) - shift;
}

double Schedule::fraction_of(size_t sweep, size_t sweeps) const {
  if (shape_ == Cooling::given) return (static_cast<double>(sweep) + 0.5) / static_cast<double>(sweeps);
  return sweeps > 1 ? static_cast<double>(sweep) / static_cast<double>(sweeps - 1) : 1;
}

std::vector<double> Schedule::temperatures(size_t sweeps) const {
  std::vector<double> all(sweeps);
  for (size_t sweep = 0; sweep < sweeps; ++sweep) all[sweep] = at(fraction_of(sweep, sweeps));
  return all;
}

// The weights alone mislead: those of a ferromagnet add up, those of a glass partly cancel, and those of a penalty
// cancel almost wholly. The fields after a quench show what a flip really costs.
Schedule automatic_schedule(const Graph& graph, const Sweeper& sweeper, Cooling shape) {
  constexpr double kHot = 0.6;    // of a large field: about where glasses and ferromagnets start to order
  constexpr double kCold = 0.14;  // of a small field: a flip against it has odds of exp(-14)
  constexpr size_t kQuenchSweeps = 4;
  constexpr size_t kSampledSpins = 512;
  Random random(0, "temperatures");
  Replicas replicas(graph.size(), random);
  sweeper.descend(replicas, kQuenchSweeps);

  std::vector<std::uint32_t> spins(std::min(graph.size(), kSampledSpins));
  std::iota(spins.begin(), spins.end(), 0);
  if (spins.size() < graph.size()) {
    for (std::uint32_t& spin : spins) spin = static_cast<std::uint32_t>(random.below(graph.size()));
  }
  std::vector<double> sizes = kernels::mean_field_sizes(graph, spins, replicas.data());
  std::erase(sizes, 0.0);
  if (sizes.empty()) return {shape, sweeper.plan().unit, sweeper.plan().unit / 10};
  std::sort(sizes.begin(), sizes.end());

  // One term touches two spins, so passing over at least two at each end leaves an outlier no say.
  const size_t outliers = std::min(std::max<size_t>(2, sizes.size() / 10), (sizes.size() - 1) / 2);
  return {shape, kHot * sizes[sizes.size() - 1 - outliers], kCold * sizes[outliers]};
}

}  // namespace spinet::spin
