#include "spin/sweeper.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace spinet::spin {
namespace {

using kernels::SiteList;

// Spins that follow each other should be no neighbours, so that the processor can overlap their updates, and of one
// degree, so that it predicts their loops. Sorting within windows keeps a large lattice's locality.
std::vector<std::uint32_t> visiting_order(const Graph& graph) {
  constexpr size_t kWindow = 16384;
  std::vector<std::uint8_t> colors(graph.size());
  std::vector<std::uint64_t> keys(graph.size());
  for (size_t spin = 0; spin < graph.size(); ++spin) {
    std::uint64_t taken = 0;
    std::uint64_t positive = 0;
    for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
      positive += graph.weights[k] > 0 ? 1 : 0;
      const size_t other = graph.neighbors[k];
      if (other < spin && spin - other < 8) taken |= std::uint64_t{1} << colors[other];
    }
    colors[spin] = static_cast<std::uint8_t>(std::countr_one(taken));
    keys[spin] = graph.degree(spin) << 44 | positive % 256 << 36 | std::uint64_t{colors[spin]} << 32 | spin;
  }
  for (size_t first = 0; first < keys.size(); first += kWindow) {
    std::sort(keys.data() + first, keys.data() + std::min(first + kWindow, keys.size()));
  }
  return {keys.begin(), keys.end()};
}

double median_reach(const Graph& graph) {
  std::vector<double> reaches;
  for (size_t spin = 0; spin < graph.size(); ++spin) {
    if (const double reach = graph.reach(spin); reach > 0) reaches.push_back(reach);
  }
  if (reaches.empty()) return 1;
  const auto middle = reaches.begin() + std::ssize(reaches) / 2;
  std::nth_element(reaches.begin(), middle, reaches.end());
  return *middle;
}

// Far from both ends of a float's range: sums stay finite, and never turn denormal, which is slow.
float bounded_float(double value) {
  return std::abs(value) < 1e-28 ? 0 : static_cast<float>(std::clamp(value, -1e28, 1e28));
}

template <class T>
std::uint32_t lane_pattern(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Unsigned = std::make_unsigned_t<T>;
    return static_cast<Unsigned>(std::lrint(value)) * (~std::uint32_t{0} / std::numeric_limits<Unsigned>::max());
  } else {
    return std::bit_cast<std::uint32_t>(bounded_float(value));
  }
}

// With x = 0 or 1 for s = -1 or 1, the field b + sum w s is (b - sum w) + sum 2 w x.
double field_with_all_off(const Graph& graph, size_t spin) {
  const double* weights = graph.weights.data();
  return graph.biases[spin] - std::accumulate(weights + graph.offsets[spin], weights + graph.offsets[spin + 1], 0.0);
}

std::uint32_t row_of(size_t spin) { return static_cast<std::uint32_t>(spin * kLanes); }

size_t count_links(const Graph& graph, std::span<const std::uint32_t> spins) {
  size_t links = 0;
  for (const size_t spin : spins) links += graph.degree(spin);
  return links;
}

template <class T>
SiteList list_sites(const Graph& graph, std::span<const std::uint32_t> spins, double unit) {
  SiteList list;
  list.links.resize(count_links(graph, spins));
  list.sites.reserve(spins.size());
  SiteList::Link* link = list.links.data();
  for (const size_t spin : spins) {
    list.sites.push_back({row_of(spin), static_cast<std::uint32_t>(graph.degree(spin)),
                          lane_pattern<T>(field_with_all_off(graph, spin) / unit)});
    for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
      *link++ = {row_of(graph.neighbors[k]), lane_pattern<T>(2 * (graph.weights[k] / unit))};
    }
  }
  return list;
}

bool has_unit_weights(const Graph& graph, size_t spin, double unit) {
  const double* weights = graph.weights.data();
  return std::all_of(weights + graph.offsets[spin], weights + graph.offsets[spin + 1],
                     [&](double weight) { return std::abs(weight) < 1.5 * unit; });
}

kernels::UnitSiteList list_unit_sites(const Graph& graph, std::span<const std::uint32_t> spins, double unit) {
  kernels::UnitSiteList list;
  list.rows.resize(count_links(graph, spins));
  list.sites.reserve(spins.size());
  std::uint32_t* first = list.rows.data();
  for (const size_t spin : spins) {
    std::uint16_t positive = 0;
    std::uint16_t negative = 0;
    for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
      first[graph.weights[k] > 0 ? positive++ : graph.degree(spin) - ++negative] = row_of(graph.neighbors[k]);
    }
    list.sites.push_back(
        {row_of(spin), positive, negative, lane_pattern<std::int8_t>(field_with_all_off(graph, spin) / unit)});
    first += graph.degree(spin);
  }
  return list;
}

void plan_dense(const Graph& graph, kernels::SweepPlan& plan) {
  plan.dense = padded_matrix(graph.size(), graph.size());
  for (size_t spin = 0; spin < graph.size(); ++spin) {
    plan.float32.sites.push_back({row_of(spin), 0, lane_pattern<float>(field_with_all_off(graph, spin) / plan.unit)});
    for (size_t k = graph.offsets[spin]; k < graph.offsets[spin + 1]; ++k) {
      plan.dense(spin, graph.neighbors[k]) = bounded_float(2 * (graph.weights[k] / plan.unit));
    }
  }
}

}  // namespace

Sweeper::Sweeper(const Graph& graph, const SweeperOptions& options) {
  const double unit = common_unit(graph);
  plan_.unit = unit > 0 ? unit : median_reach(graph);
  plan_.rule = options.rule;
  plan_.shared_noise = options.shared_noise;

  std::vector<std::uint32_t> counted;
  std::vector<std::uint32_t> int8;
  std::vector<std::uint32_t> int16;
  std::vector<std::uint32_t> float32;
  size_t summed_bytes = 0;  // in a sweep of one lane
  for (const std::uint32_t spin : visiting_order(graph)) {
    const double reach = unit > 0 ? std::rint(graph.reach(spin) / unit) : std::numeric_limits<double>::infinity();
    const size_t bytes = reach <= INT8_MAX ? 1 : reach <= INT16_MAX ? 2 : 4;
    auto& narrowest = has_unit_weights(graph, spin, unit) ? counted : int8;
    (bytes == 1 ? narrowest : bytes == 2 ? int16 : float32).push_back(spin);
    summed_bytes += bytes * graph.degree(spin);
  }
  // Keeping the fields costs a row of floats for each flip, and about one visit in six flips.
  constexpr size_t kLeastDense = 64;
  if (graph.size() >= kLeastDense && summed_bytes > graph.size() * (graph.size() * sizeof(float) / 6 + kLeastDense)) {
    plan_dense(graph, plan_);
    return;
  }
  plan_.counted = list_unit_sites(graph, counted, plan_.unit);
  plan_.int8 = list_sites<std::int8_t>(graph, int8, plan_.unit);
  plan_.int16 = list_sites<std::int16_t>(graph, int16, plan_.unit);
  plan_.float32 = list_sites<float>(graph, float32, plan_.unit);
}

void Sweeper::sweep_at(std::span<const double> temperatures, Replicas& replicas, Random& random,
                       const Replicas* clamped) const {
  const auto next = [&](SweepStatus status) {
    return status.sweeps < temperatures.size() ? std::optional(temperatures[status.sweeps]) : std::nullopt;
  };
  sweep(replicas, random, next, clamped);
}

bool Sweeper::descend(Replicas& replicas, size_t limit, const Replicas* clamped) const {
  bool settled = false;
  const auto next = [&](SweepStatus status) {
    settled = status.settled;
    return settled || status.sweeps == limit ? std::nullopt : std::optional(0.0);
  };
  Random unused(0, "descent");
  sweep(replicas, unused, next, clamped);
  return settled;
}

void descend_exactly(const Graph& graph, const Sweeper& sweeper, Replicas& replicas) {
  constexpr size_t kRoundedSweeps = 16;  // rounding could make floats flip a tie for ever
  sweeper.descend(replicas, sweeper.exact() ? std::numeric_limits<size_t>::max() : kRoundedSweeps);
  if (sweeper.exact()) return;
  std::vector<std::uint32_t> spins(graph.size());
  std::iota(spins.begin(), spins.end(), 0);
  while (kernels::align_spins(graph, spins, replicas.data())) {
  }
}

}  // namespace spinet::spin
