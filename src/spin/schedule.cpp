#include "spin/schedule.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spinet::spin {
namespace {

// The weights alone mislead: those of a ferromagnet add up, those of a glass partly cancel, and those of a penalty
// cancel almost wholly. The fields after a quench show what a flip really costs. Ascending, and without zeros.
std::vector<double> quenched_field_sizes(const Graph& graph, const Sweeper& sweeper) {
  constexpr size_t kQuenchSweeps = 4;
  constexpr size_t kSampledSpins = 1024;
  Random random(0, "temperatures");
  Replicas replicas(graph.size(), random);
  sweeper.descend(replicas, kQuenchSweeps);

  std::vector<std::uint32_t> spins(graph.size());
  std::iota(spins.begin(), spins.end(), 0);
  if (spins.size() > kSampledSpins) {
    random.shuffle(std::span(spins));
    spins.resize(kSampledSpins);
  }
  std::vector<double> sizes = kernels::mean_field_sizes(graph, spins, replicas.data());
  std::erase_if(sizes, [](double size) { return size < 1e-300; });
  std::sort(sizes.begin(), sizes.end());
  return sizes;
}

// The share of an anneal for a few spins whose fields are `ratio` times the others'.
double share_for_stragglers(double ratio) { return std::clamp(0.05 * std::log(ratio / 4), 0.0, 0.25); }

}  // namespace

Schedule::Schedule(std::span<const double> steps) {
  for (const double step : steps) {
    legs_.push_back(
        {Cooling::given, step, step, static_cast<double>(legs_.size() + 1) / static_cast<double>(steps.size())});
  }
}

double Schedule::at(double fraction) const {
  const auto leg =
      std::partition_point(legs_.begin(), legs_.end() - 1, [&](const Leg& one) { return one.end <= fraction; });
  const double begin = leg == legs_.begin() ? 0 : (leg - 1)->end;
  const double part = (fraction - begin) / (leg->end - begin);
  if (leg->shape == Cooling::linear || leg->hot == leg->cold || part <= 0 || part >= 1) {
    return std::lerp(leg->hot, leg->cold, part);
  }
  const double shift = leg->shape == Cooling::automatic ? 10 * std::min(leg->hot, leg->cold) : 0;
  return std::exp(std::lerp(std::log(leg->hot + shift), std::log(leg->cold + shift), part)) - shift;
}

double Schedule::fraction_of(size_t sweep, size_t sweeps) const {
  if (legs_.front().shape == Cooling::given) return (static_cast<double>(sweep) + 0.5) / static_cast<double>(sweeps);
  return sweeps > 1 ? static_cast<double>(sweep) / static_cast<double>(sweeps - 1) : 1;
}

std::vector<double> Schedule::temperatures(size_t sweeps) const {
  std::vector<double> all(sweeps);
  for (size_t sweep = 0; sweep < sweeps; ++sweep) all[sweep] = at(fraction_of(sweep, sweeps));
  return all;
}

Schedule automatic_schedule(const Graph& graph, const Sweeper& sweeper, Cooling shape) {
  constexpr double kHot = 0.6;    // of a field: about where glasses and ferromagnets start to order
  constexpr double kCold = 0.14;  // of a field: a flip against it has odds of exp(-14)
  std::vector<double> sizes = quenched_field_sizes(graph, sweeper);
  if (sizes.empty()) sizes.push_back(sweeper.plan().unit);
  const auto range_without = [&](size_t outliers) {
    outliers = std::min(outliers, (sizes.size() - 1) / 2);
    return Schedule::Leg{shape, kHot * sizes[sizes.size() - 1 - outliers], kCold * sizes[outliers]};
  };
  // One term touches two spins, so passing over two at each end leaves an odd term no say.
  const Schedule::Leg whole = range_without(2);
  Schedule::Leg bulk = range_without(std::max<size_t>(2, sizes.size() / 10));
  if (shape != Cooling::automatic) return {shape, bulk.hot, bulk.cold};

  std::vector<Schedule::Leg> legs;
  const double before = share_for_stragglers(whole.hot / bulk.hot);
  bulk.end = 1 - share_for_stragglers(bulk.cold / whole.cold);
  if (before > 0) legs.push_back({Cooling::geometric, whole.hot, bulk.hot, before});
  legs.push_back(bulk);
  if (bulk.end < 1) legs.push_back({Cooling::geometric, bulk.cold, whole.cold});
  return Schedule(std::move(legs));
}

}  // namespace spinet::spin
