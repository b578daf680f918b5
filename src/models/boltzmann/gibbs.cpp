#include "models/boltzmann/gibbs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/threads.h"
#include "kernels/logistic_units.h"
#include "models/boltzmann/groups.h"

namespace spinet::boltzmann {

Gibbs::Gibbs(const General& machine)
    : machine_(machine),
      group_links_(machine),
      graph_(spin::make_graph(machine.size(), group_links_.other_terms(),
                              machine.states() == UnitStates::spin ? spin::Units::plus_minus : spin::Units::zero_one,
                              1 / machine.temperature())),
      sweeper_(graph_) {}

spin::Replicas Gibbs::uniform_states(Random& random) const {
  spin::Replicas replicas(graph_.size(), random);
  machine_.visible().for_each_group([&](size_t first, size_t size) {
    for (size_t unit = first; unit < first + size; ++unit) replicas.set_lanes_on(unit, 0);
    for (size_t lane = 0; lane < spin::kLanes; ++lane) replicas.set(first + random.below(size), lane, true);
  });
  return replicas;
}

void Gibbs::run(spin::Replicas& replicas, size_t sweeps, FunctionRef<double(size_t)> beta_of,
                FunctionRef<void(size_t)> after, Random& random, const spin::Replicas* clamped) const {
  if (machine_.visible().groups.empty()) {
    const auto next = [&](spin::SweepStatus status) {
      if (status.sweeps > 0) after(status.sweeps - 1);
      return status.sweeps < sweeps ? std::optional(1 / beta_of(status.sweeps)) : std::nullopt;
    };
    sweeper_.sweep(replicas, random, next, clamped);
    return;
  }
  for (size_t sweep = 0; sweep < sweeps; ++sweep) {
    sweep_with_groups(replicas, beta_of(sweep), random, clamped);
    after(sweep);
  }
}

// No single flip leads from one value of a category to another, so each group is drawn as a whole, and the sweeper
// holds the groups still.
void Gibbs::sweep_with_groups(spin::Replicas& replicas, double beta, Random& random,
                              const spin::Replicas* clamped) const {
  const Units& visible = machine_.visible();
  redraw_groups(replicas, beta, random, clamped);
  if (visible.binary + machine_.hidden() == 0) return;
  spin::Replicas held = clamped != nullptr ? *clamped : spin::Replicas(graph_.size());
  for (size_t unit = visible.binary, end = visible.size(); unit < end; ++unit) held.set_lanes_on(unit, spin::kAllLanes);
  sweeper_.sweep_at(std::array{1 / beta}, replicas, random, &held);
}

void Gibbs::probe(spin::Replicas& replicas, size_t lane, std::span<const size_t> free, double beta,
                  Random& random) const {
  for (size_t left = free.size(); left > 0; --left) {
    const size_t unit = free[random.below(free.size())];
    double field = graph_.biases[unit];
    for (size_t k = graph_.offsets[unit]; k < graph_.offsets[unit + 1]; ++k) {
      field += graph_.weights[k] * (2 * int{replicas.on(graph_.neighbors[k], lane)} - 1);
    }
    replicas.set(unit, lane, random.uniform() * (1 + std::exp(-2 * beta * field)) < 1);
  }
}

spin::LaneValues Gibbs::log_weights(const spin::Replicas& replicas) const {
  spin::LaneValues sums = machine_.sum_over_temperature(group_links_.other_terms(), replicas);
  std::ranges::transform(sums, group_links_.log_weights(replicas), sums.begin(), std::plus<>());
  return sums;
}

std::array<float, spin::kLanes> Gibbs::fields_on(size_t unit, const spin::Replicas& replicas) const {
  std::array<float, spin::kLanes> fields{};
  fields.fill(static_cast<float>(graph_.biases[unit]));
  for (size_t k = graph_.offsets[unit]; k < graph_.offsets[unit + 1]; ++k) {
    const std::int8_t* states = replicas.data() + size_t{graph_.neighbors[k]} * spin::kLanes;
    const auto weight = static_cast<float>(graph_.weights[k]);
    // A state is -1 when on and 0 when off, so `| 1` gives minus its spin.
    for (size_t lane = 0; lane < spin::kLanes; ++lane) fields[lane] -= weight * static_cast<float>(states[lane] | 1);
  }
  return fields;
}

void Gibbs::redraw_groups(spin::Replicas& replicas, double beta, Random& random, const spin::Replicas* clamped) const {
  const std::vector<size_t>& sizes = machine_.visible().groups;
  GroupLinks::Values values = group_links_.values_of(replicas);
  std::vector<float> store(padded(spin::kLanes * std::ranges::max(sizes)));
  for (size_t group = 0, first = machine_.visible().binary; group < sizes.size(); first += sizes[group++]) {
    const spin::LaneMask held = clamped != nullptr ? clamped->lanes_on(first) : 0;
    if (held == spin::kAllLanes) continue;
    const MatrixView<float> inputs{store.data(), spin::kLanes, sizes[group]};
    for (size_t k = 0; k < inputs.cols; ++k) {
      const std::array<float, spin::kLanes> fields = fields_on(first + k, replicas);
      for (size_t lane = 0; lane < spin::kLanes; ++lane) inputs(lane, k) = 2 * fields[lane];  // from -1 to 1 is 2
    }
    for (size_t lane = 0; lane < spin::kLanes; ++lane) {
      group_links_.add_inputs(group, values, lane, inputs.row(lane));
      subtract_peak(inputs[lane]);
    }
    kernels::exponentiate({store.data(), inputs.rows * inputs.cols}, static_cast<float>(beta));
    for (size_t lane = 0; lane < spin::kLanes; ++lane) {
      if ((held >> lane & 1) != 0) continue;
      std::uint32_t& value = values[group][lane];
      replicas.set(first + value, lane, false);
      value = static_cast<std::uint32_t>(pick_unit(inputs[lane], random.uniform()));
      replicas.set(first + value, lane, true);
    }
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
