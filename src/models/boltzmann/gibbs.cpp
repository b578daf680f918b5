#include "models/boltzmann/gibbs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/threads.h"
#include "kernels/logistic_units.h"

namespace spinet::boltzmann {

Gibbs::Gibbs(const General& machine)
    : visible_(machine.visible()),
      graph_(spin::make_graph(machine.size(), machine.terms,
                              machine.states() == UnitStates::spin ? spin::Units::plus_minus : spin::Units::zero_one,
                              1 / machine.temperature())),
      sweeper_(graph_) {}

spin::Replicas Gibbs::uniform_states(Random& random) const {
  spin::Replicas replicas(graph_.size(), random);
  visible_.for_each_group([&](size_t first, size_t size) { redraw_group(first, size, 0, 0, replicas, random); });
  return replicas;
}

// No single flip leads from one value of a category to another, so the sweeper holds groups still, and each is
// then drawn as a whole.
void Gibbs::sweep(spin::Replicas& replicas, double beta, Random& random, const spin::Replicas* clamped) const {
  const std::array temperature{1 / beta};
  if (visible_.groups.empty()) return sweeper_.sweep_at(temperature, replicas, random, clamped);
  spin::Replicas held = clamped != nullptr ? *clamped : spin::Replicas(graph_.size());
  visible_.for_each_group([&](size_t first, size_t size) {
    redraw_group(first, size, beta, held.lanes_on(first), replicas, random);
    for (size_t unit = first; unit < first + size; ++unit) held.set_lanes_on(unit, spin::kAllLanes);
  });
  sweeper_.sweep_at(temperature, replicas, random, &held);
}

void Gibbs::anneal(spin::Replicas& replicas, size_t sweeps, Random& random, const spin::Replicas* clamped) const {
  for (size_t done = 1; done <= sweeps; ++done) sweep(replicas, annealed_beta(done, sweeps), random, clamped);
}

void Gibbs::redraw_group(size_t first, size_t size, double beta, spin::LaneMask held, spin::Replicas& replicas,
                         Random& random) const {
  if (held == spin::kAllLanes) return;
  std::vector<std::array<float, spin::kLanes>> weights(size);
  for (size_t unit = first; unit < first + size; ++unit) {
    std::array<float, spin::kLanes> fields{};
    fields.fill(static_cast<float>(graph_.biases[unit]));
    for (size_t k = graph_.offsets[unit]; k < graph_.offsets[unit + 1]; ++k) {
      const std::int8_t* states = replicas.data() + size_t{graph_.neighbors[k]} * spin::kLanes;
      const auto weight = static_cast<float>(graph_.weights[k]);
      for (size_t lane = 0; lane < spin::kLanes; ++lane) fields[lane] -= weight * static_cast<float>(states[lane] | 1);
    }
    weights[unit - first] = fields;
  }
  for (size_t lane = 0; lane < spin::kLanes; ++lane) {
    if ((held >> lane & 1) != 0) continue;
    float peak = weights[0][lane];
    for (const auto& field : weights) peak = std::max(peak, field[lane]);
    double left = 0;
    for (auto& field : weights) left += field[lane] = std::exp(static_cast<float>(2 * beta) * (field[lane] - peak));
    left *= random.uniform();
    size_t chosen = 0;
    while (chosen + 1 < size && left >= weights[chosen][lane]) left -= weights[chosen++][lane];
    for (size_t k = 0; k < size; ++k) replicas.set(first + k, lane, k == chosen);
  }
}

void Tallies::record(size_t slot, const spin::Replicas& replicas, spin::LaneMask lanes) {
  lanes_[slot] = lanes;
  for (size_t unit = 0; unit < masks_.cols(); ++unit) masks_(slot, unit) = replicas.lanes_on(unit) & lanes;
}

std::vector<double> Tallies::both_on(std::span<const Term> terms) const {
  constexpr size_t kWordsPerTask = size_t{1} << 18;
  Matrix<std::uint64_t> bits(masks_.cols(), ceil_div(masks_.rows(), 2));
  double states = 0;
  for (size_t slot = 0; slot < masks_.rows(); ++slot) {
    states += std::popcount(lanes_[slot]);
    for (size_t unit = 0; unit < bits.rows(); ++unit)
      bits(unit, slot / 2) |= std::uint64_t{masks_(slot, unit)} << slot % 2 * spin::kLanes;
  }
  std::vector<double> shares(terms.size());
  parallel_blocks(terms.size(), ceil_div(kWordsPerTask, bits.cols()), [&](size_t first, size_t count) {
    kernels::count_pairs(bits.view(), terms.subspan(first, count), &shares[first]);
  });
  for (double& share : shares) share /= states;
  return shares;
}

}  // namespace spinet::boltzmann
