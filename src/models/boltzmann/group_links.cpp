#include "models/boltzmann/group_links.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace spinet::boltzmann {
namespace {

constexpr std::uint32_t kNoGroup = ~std::uint32_t{0};

bool joins_groups(const Term& term, std::span<const std::uint32_t> group_of) {
  return term.i != term.j && group_of[term.i] != kNoGroup && group_of[term.j] != kNoGroup;
}

}  // namespace

GroupLinks::GroupLinks(const General& machine)
    : sizes_(machine.visible().groups), neighbors_(sizes_.size()), all_terms_(machine.terms) {
  std::vector<std::uint32_t> group_of(machine.size(), kNoGroup);
  machine.visible().for_each_group([&](size_t first, size_t size) {
    std::fill_n(&group_of[first], size, firsts_.size());
    firsts_.push_back(first);
  });
  if (sizes_.size() > 1) place_tables(machine, group_of);
  if (tables_.empty()) return;

  const auto cell = [&](size_t unit, size_t other) -> float& {
    const size_t group = group_of[unit];
    const Neighbor& neighbor = *std::ranges::lower_bound(neighbors_[group], group_of[other], {}, &Neighbor::group);
    return tables_[neighbor.start + (other - firsts_[neighbor.group]) * sizes_[group] + unit - firsts_[group]];
  };
  // With s = off + span x for x = 0 or 1: s_i s_j = span^2 x_i x_j + off (s_i + s_j) - off^2.
  const double off = machine.off_value();
  const double factor = (1 - off) * (1 - off) / machine.temperature();
  for (const Term& term : machine.terms) {
    if (!joins_groups(term, group_of)) {
      other_terms_.push_back(term);
      continue;
    }
    cell(term.j, term.i) = cell(term.i, term.j) += static_cast<float>(factor * term.weight);
    other_terms_[term.i].weight += off * term.weight;  // the biases have come first
    other_terms_[term.j].weight += off * term.weight;
    constant_ -= off * off * term.weight / machine.temperature();
  }
}

void GroupLinks::place_tables(const General& machine, std::span<const std::uint32_t> group_of) {
  size_t cells = 0;
  for (const Term& term : machine.terms) {
    if (!joins_groups(term, group_of)) continue;
    const size_t one = group_of[term.i];
    const size_t other = group_of[term.j];
    if (term.i != firsts_[one] || term.j != firsts_[other]) continue;  // one link stands for all between the two
    neighbors_[one].push_back({other});
    neighbors_[other].push_back({one});
  }
  for (size_t group = 0; group < sizes_.size(); ++group) {
    std::ranges::sort(neighbors_[group], {}, &Neighbor::group);
    for (Neighbor& neighbor : neighbors_[group]) {
      neighbor.start = std::exchange(cells, cells + sizes_[group] * sizes_[neighbor.group]);
    }
  }
  if (cells > 0) tables_.resize(cells + kRun);
}

GroupLinks::Values GroupLinks::values_of(const spin::Replicas& replicas) const {
  Values values(sizes_.size());
  for (size_t group = 0; group < sizes_.size(); ++group) {
    for (std::uint32_t k = 1; k < sizes_[group]; ++k) {
      for (spin::LaneMask lanes = replicas.lanes_on(firsts_[group] + k); lanes != 0; lanes &= lanes - 1) {
        values[group][std::countr_zero(lanes)] = k;
      }
    }
  }
  return values;
}

spin::LaneValues GroupLinks::log_weights(const spin::Replicas& replicas) const {
  spin::LaneValues sums;
  sums.fill(constant_);
  const Values values = values_of(replicas);
  for (size_t group = 0; group < sizes_.size(); ++group) {
    for (const Neighbor& neighbor : neighbors_[group]) {
      if (neighbor.group > group) break;
      for (size_t lane = 0; lane < spin::kLanes; ++lane) {
        sums[lane] += tables_[neighbor.start + values[neighbor.group][lane] * sizes_[group] + values[group][lane]];
      }
    }
  }
  return sums;
}

void GroupLinks::add_inputs(size_t group, const Values& values, size_t lane, float* inputs) const {
  const size_t size = sizes_[group];
  for (size_t first = 0; first < size; first += kRun) {
    std::array<float, kRun> sums{};
    for (const Neighbor& neighbor : neighbors_[group]) {
      const float* row = &tables_[neighbor.start + values[neighbor.group][lane] * size + first];
#pragma GCC unroll 8
      for (size_t k = 0; k < kRun; ++k) sums[k] += row[k];
    }
    for (size_t k = 0; k < std::min(kRun, size - first); ++k) inputs[first + k] += sums[k];
  }
}

}  // namespace spinet::boltzmann
