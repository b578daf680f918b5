#include "spin/tally.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace spinet::spin {
namespace {

bool is_mirror_image(const Assignment& a, const Assignment& b) {
  return std::equal(a.begin(), a.end(), b.begin(), [](int x, int y) { return x == -y; });
}

// What flipping a variable of the core adds to its energy, cheapest first, for those where that is below `limit`.
std::vector<std::pair<double, std::uint32_t>> flip_costs(const Reduction& reduction, const Assignment& state,
                                                         double limit) {
  const Graph& core = reduction.core();
  const auto spin_of = [&](size_t spin) { return state[reduction.kept()[spin]] == 1 ? 1.0 : -1.0; };
  std::vector<std::pair<double, std::uint32_t>> costs;
  for (size_t spin = 0; spin < core.size(); ++spin) {
    double field = core.biases[spin];
    for (size_t k = core.offsets[spin]; k < core.offsets[spin + 1]; ++k) {
      field += core.weights[k] * spin_of(core.neighbors[k]);
    }
    if (const double cost = 2 * spin_of(spin) * field; cost < limit) costs.emplace_back(cost, reduction.kept()[spin]);
  }
  std::sort(costs.begin(), costs.end());
  return costs;
}

}  // namespace

Tally::Tally(const Problem& problem, const AnnealOptions& options)
    : problem_(problem),
      options_(options),
      is_graph_(problem.kind == ProblemKind::maxcut),
      direction_(options.maximize && !is_graph_ ? -1 : 1) {
  for (const Term& term : problem.terms) total_weight_ += term.i != term.j ? term.weight : 0;
}

ReadBlock Tally::score(Replicas states, size_t reads, size_t sweeps) const {
  const LaneValues sums = kernels::sum_terms(problem_.terms, problem_.kind, states.data());
  return {std::move(states), sums, reads, sweeps};
}

double Tally::cost(const ReadBlock& block) const {
  double least = std::numeric_limits<double>::infinity();
  for (size_t lane = 0; lane < block.reads; ++lane) least = std::min(least, cost_of_sum(block.sums[lane]));
  return least;
}

double Tally::best_cost() const {
  return result_.top.empty() ? std::numeric_limits<double>::infinity() : direction_ * result_.top.front().energy;
}

double Tally::value_of_cost(double cost) const {
  return is_graph_ ? cut_of_sum(cost - problem_.offset) : direction_ * cost;
}

bool Tally::meets_target(double cost) const {
  if (!options_.target) return false;
  const double shortfall = (value_of_cost(cost) - *options_.target) * (is_graph_ ? -1 : direction_);
  return shortfall <= 1e-12 * std::abs(*options_.target);  // a sum of decimals is rarely the decimal that was typed
}

std::string Tally::describe(double cost) const {
  return fmt::format("{} {:.12g}", is_graph_ ? "cut" : "energy", value_of_cost(cost));
}

Assignment Tally::state_of(const Replicas& states, size_t lane) const {
  Assignment state(states.spins());
  const std::int8_t low = problem_.low_value();
  for (size_t i = 0; i < state.size(); ++i) state[i] = states.on(i, lane) ? std::int8_t{1} : low;
  return state;
}

void Tally::add(const ReadBlock& block) {
  result_.sweeps = std::max(result_.sweeps, block.sweeps);
  for (size_t lane = 0; lane < block.reads; ++lane) {
    result_.energies.push_back(block.sums[lane] + problem_.offset);
    if (is_graph_) result_.cuts.push_back(cut_of_sum(block.sums[lane]));
    if (options_.all) result_.states.push_back(state_of(block.states, lane));
    offer_to_top(block, lane);
  }
}

double Tally::cost_to_enter_top() const {
  if (result_.top.size() < options_.top) return std::numeric_limits<double>::infinity();
  return direction_ * result_.top.back().energy;
}

void Tally::offer_to_top(const ReadBlock& block, size_t lane) {
  const double sum = block.sums[lane];
  if (cost_of_sum(sum) >= cost_to_enter_top()) return;
  Solution offered{state_of(block.states, lane), sum + problem_.offset};
  if (is_graph_) offered.cut = cut_of_sum(sum);
  std::vector<Solution>& top = result_.top;
  const auto [first, last] = std::equal_range(top.begin(), top.end(), offered, [&](const auto& a, const auto& b) {
    return direction_ * a.energy < direction_ * b.energy;
  });
  const auto is_same = [&](const Solution& known) {
    return known.state == offered.state || (is_graph_ && is_mirror_image(known.state, offered.state));
  };
  if (std::any_of(first, last, is_same)) return;
  top.insert(last, std::move(offered));
  if (top.size() > options_.top) top.pop_back();
}

void Tally::offer_flips(const Assignment& state, std::span<const std::uint32_t> variables) {
  Replicas states(state.size());
  for (size_t i = 0; i < state.size(); ++i) states.set_lanes_on(i, state[i] == 1 ? kAllLanes : 0);
  for (size_t lane = 0; lane < variables.size(); ++lane) states.set(variables[lane], lane, state[variables[lane]] != 1);
  const ReadBlock block = score(std::move(states), variables.size(), 0);
  for (size_t lane = 0; lane < block.reads; ++lane) {
    if (cost_of_sum(block.sums[lane]) >= best_cost()) offer_to_top(block, lane);  // the best stays one of the reads
  }
}

void Tally::add_neighbors_of_top(const Reduction& reduction) {
  std::set<Assignment> visited;
  while (visited.size() < 2 * options_.top) {
    const auto next = std::find_if(result_.top.begin(), result_.top.end(),
                                   [&](const Solution& known) { return visited.insert(known.state).second; });
    if (next == result_.top.end()) return;
    const Solution center = *next;
    std::vector<std::uint32_t> batch;
    const double cost = direction_ * center.energy;
    for (const auto& [rise, variable] : flip_costs(reduction, center.state, cost_to_enter_top() - cost)) {
      if (cost + rise >= cost_to_enter_top()) break;
      batch.push_back(variable);
      if (batch.size() == kLanes) offer_flips(center.state, std::exchange(batch, {}));
    }
    if (!batch.empty()) offer_flips(center.state, batch);
  }
}

AnnealResult Tally::take_result() {
  result_.best = result_.top.front();
  result_.reached_target = meets_target(best_cost());
  return std::move(result_);
}

}  // namespace spinet::spin
