#include "models/boltzmann/general.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "core/errors.h"
#include "models/boltzmann/gibbs.h"

namespace spinet::boltzmann {
namespace {

constexpr std::uint32_t kKnown = std::numeric_limits<std::uint32_t>::max();

/// Each unit's place in the machine that is left once the row's known units are gone, or kKnown.
std::vector<std::uint32_t> free_places(std::span<const float> row, size_t size) {
  std::vector<std::uint32_t> places(size);
  for (std::uint32_t unit = 0, next = 0; unit < size; ++unit) {
    places[unit] = unit >= row.size() || std::isnan(row[unit]) ? next++ : kKnown;
  }
  return places;
}

/// Two groups are linked in every pair of their units, or in none. GroupLinks rests on that.
void check_groups_link_whole(std::span<const Term> links, const Units& visible) {
  struct Pair {
    size_t links = 0;
    size_t leading_links = 0;
  };
  const std::vector<std::uint32_t> leaders = group_leaders(visible, visible.size());
  std::map<std::pair<size_t, size_t>, Pair> pairs;
  for (const Term& link : links) {
    if (link.j < visible.binary || link.i >= visible.size()) continue;
    Pair& pair = pairs[{leaders[link.i], leaders[link.j]}];
    ++pair.links;
    if (link.i == leaders[link.i] && link.j == leaders[link.j]) ++pair.leading_links;
  }
  const auto size_of = [&](size_t leader) {
    return static_cast<size_t>(std::ranges::upper_bound(leaders, leader) - leaders.begin()) - leader;
  };
  for (const auto& [groups, pair] : pairs) {
    if (pair.leading_links != 1 || pair.links != size_of(groups.first) * size_of(groups.second)) {
      refuse("two categories are linked in only some of their values");
    }
  }
}

}  // namespace

std::vector<std::uint32_t> group_leaders(const Units& visible, size_t size) {
  std::vector<std::uint32_t> leaders = all_rows(size);
  visible.for_each_group([&](size_t first, size_t count) { std::fill_n(&leaders[first], count, first); });
  return leaders;
}

General::General(Units visible, size_t hidden, UnitStates states, double temperature)
    : units_(std::move(visible)), hidden_(hidden), states_(states), temperature_(temperature) {
  terms.resize(size());
  for (std::uint32_t unit = 0; unit < terms.size(); ++unit) terms[unit] = {unit, unit, 0};
}

General::General(Units visible, const State& state)
    : units_(std::move(visible)),
      hidden_(state.setting<size_t>("hidden")),
      states_(state.setting<UnitStates>("states")),
      temperature_(state.setting<double>("temperature")) {
  if (units_.gaussian > 0 || temperature_ <= 0 || hidden_ > size()) refuse("the machine's settings are out of range");
  for (const double bias : state.values<double>("biases", {size()})) {
    const auto unit = static_cast<std::uint32_t>(terms.size());
    terms.push_back({unit, unit, bias});
  }
  const size_t count = state.extent("weights", 0);
  const std::span<const double> weights = state.values<double>("weights", {count});
  const std::span<const std::int32_t> links = state.values<std::int32_t>("links", {count, 2});
  const std::vector<std::uint32_t> leaders = group_leaders(units_, size());
  for (size_t k = 0; k < count; ++k) {
    const Term link{static_cast<std::uint32_t>(links[2 * k + 1]), static_cast<std::uint32_t>(links[2 * k]), weights[k]};
    if (link.i >= leaders.size() || link.j >= leaders[link.i])
      refuse("link {} does not join two of the machine's units", k + 1);
    terms.push_back(link);
  }
  check_groups_link_whole(std::span(terms).subspan(size()), units_);
  if (!std::ranges::all_of(terms, [](const Term& term) { return std::abs(term.weight) < 1e30; }))
    refuse("a weight is out of range");
}

State General::state() const {
  std::vector<double> biases;
  std::vector<double> weights;
  std::vector<std::int32_t> links;
  for (const Term& term : terms) {
    (term.i == term.j ? biases : weights).push_back(term.weight);
    if (term.i != term.j)
      links.insert(links.end(), {static_cast<std::int32_t>(term.j), static_cast<std::int32_t>(term.i)});
  }
  return {{{"biases", {{biases.size()}, biases}},
           {"weights", {{weights.size()}, weights}},
           {"links", {{weights.size(), 2}, links}}},
          {{"hidden", fmt::to_string(hidden_)},
           {"states", std::string(name_of(states_))},
           {"temperature", fmt::to_string(temperature_)}}};
}

Conditional General::given(std::span<const float> row) const {
  Conditional rest;
  auto free = std::make_unique<General>(units_.unknown_in(row, rest.unknown), hidden_, states_, temperature_);
  const std::vector<std::uint32_t> places = free_places(row, size());
  const auto value = [&, off = off_value()](size_t unit) { return row[unit] > 0 ? 1 : off; };
  for (const Term& term : terms) {
    const std::uint32_t i = places[term.i];
    const std::uint32_t j = places[term.j];
    if (i != kKnown && j != kKnown && i != j) {
      free->terms.push_back({i, j, term.weight});
      continue;
    }
    const double weight =
        term.weight * (i == kKnown ? value(term.i) : 1) * (j == kKnown && term.i != term.j ? value(term.j) : 1);
    (i == kKnown && j == kKnown ? rest.log_weight : free->terms[std::min(i, j)].weight) += weight;
  }
  rest.log_weight /= temperature_;
  rest.machine = std::move(free);
  return rest;
}

spin::LaneValues General::sum_over_temperature(std::span<const Term> some, const spin::Replicas& replicas) const {
  spin::LaneValues sums =
      kernels::sum_terms(some, states_ == UnitStates::spin ? ProblemKind::ising : ProblemKind::qubo, replicas.data());
  for (double& sum : sums) sum /= temperature_;
  return sums;
}

void General::log_weights(MatrixView<const float> rows, double* out) const {
  spin::Replicas replicas(size());
  for (size_t first = 0; first < rows.rows; first += kBlockChains) {
    const size_t count = std::min(kBlockChains, rows.rows - first);
    for (size_t lane = 0; lane < count; ++lane) {
      for (size_t unit = 0; unit < rows.cols; ++unit) replicas.set(unit, lane, rows(first + lane, unit) > 0);
    }
    std::copy_n(sum_over_temperature(terms, replicas).begin(), count, out + first);
  }
}

std::vector<kernels::Digit> General::digits() const {
  std::vector<kernels::Digit> digits = units_.digits();
  for (size_t unit = units_.size(), end = size(); unit < end; ++unit) digits.push_back({unit});
  return digits;
}

double General::exact_cost() const {
  const double states = units_.states() * std::exp2(hidden_);
  return states > kMostStates ? std::numeric_limits<double>::infinity() : 4 * states;
}

// With s = off + span x for x = 0 or 1, the terms in s become terms in x and a constant.
double General::tabulate(AlignedVector<double>& table) const {
  const double off = off_value();
  const double span = 1 - off;
  Matrix<double> dense(size(), size());
  double constant = 0;
  for (const Term& term : terms) {
    const double weight = term.weight / temperature_;
    constant += weight * off * (term.i == term.j ? 1 : off);
    dense(term.i, term.j) += weight * span * (term.i == term.j ? 1 : span);
    if (term.i == term.j) continue;
    dense(term.i, term.i) += weight * off * span;
    dense(term.j, term.j) += weight * off * span;
  }
  table.resize(static_cast<size_t>(units_.states()) << hidden_);
  kernels::tabulate(digits(), dense.view(), table);
  return constant + kernels::normalize(table);
}

double General::tabulate_pairs(Matrix<double>& pairs) const {
  AlignedVector<double> table;
  const double log_z = tabulate(table);
  pairs = {size(), size()};
  kernels::fold_pairs(digits(), table, pairs.view());
  return log_z;
}

double General::exact_log_partition() const {
  AlignedVector<double> table;
  return tabulate(table);
}

std::vector<double> General::exact_means() const {
  Matrix<double> pairs;
  tabulate_pairs(pairs);
  std::vector<double> means(size());
  for (size_t unit = 0; unit < means.size(); ++unit) means[unit] = pairs(unit, unit);
  return means;
}

void General::draw_exactly(Random random, MatrixView<float> rows) const {
  AlignedVector<double> table;
  tabulate(table);
  const std::vector<kernels::Digit> visible_digits = units_.digits();
  const std::vector<size_t> numbers = draw_indices(table, rows.rows, random);
  for (size_t row = 0; row < rows.rows; ++row) write_state(visible_digits, numbers[row], rows.row(row));
}

double General::add_exact_statistics(std::span<const float> row, double share, std::span<double> both_on) const {
  const Conditional rest = given(row);
  Matrix<double> pairs;
  const double log_z = dynamic_cast<const General&>(*rest.machine).tabulate_pairs(pairs);
  const std::vector<std::uint32_t> places = free_places(row, size());
  const auto on = [&](size_t unit) { return places[unit] == kKnown ? row[unit] : pairs(places[unit], places[unit]); };
  for (size_t k = 0; k < terms.size(); ++k) {
    const std::uint32_t i = places[terms[k].i];
    const std::uint32_t j = places[terms[k].j];
    both_on[k] += share * (i != kKnown && j != kKnown ? pairs(i, j) : on(terms[k].i) * on(terms[k].j));
  }
  return rest.log_weight + log_z;
}

void General::to_moments(std::span<double> both_on) const {
  if (states_ == UnitStates::binary) return;
  for (size_t k = terms.size(); k-- > 0;) {  // the links first, while the units' own entries are still probabilities
    const Term& term = terms[k];
    both_on[k] = term.i == term.j ? 2 * both_on[k] - 1 : 4 * both_on[k] - 2 * both_on[term.i] - 2 * both_on[term.j] + 1;
  }
}

double General::sweep_cost() const {
  return 0.15 * static_cast<double>(terms.size()) + 2 * static_cast<double>(size()) +
         8 * static_cast<double>(units_.size() - units_.binary) + 10;
}

std::array<double, kBlockChains> General::estimate_log_partition(size_t sweeps, Random random) const {
  const Gibbs gibbs(*this);
  spin::Replicas replicas = gibbs.uniform_states(random);
  std::array<double, kBlockChains> runs{};
  for (const kernels::Digit& digit : digits()) runs[0] += std::log(digit.radix());
  runs.fill(double{runs[0]});
  const auto weigh = [&](size_t done) {
    const double rise = annealed_beta(done + 1, sweeps) - annealed_beta(done, sweeps);
    const spin::LaneValues weights = gibbs.log_weights(replicas);
    for (size_t run = 0; run < kBlockChains; ++run) runs[run] += rise * weights[run];
  };
  weigh(0);  // the uniform start stands for the first sweep
  const auto beta_of = [&](size_t sweep) { return annealed_beta(sweep + 1, sweeps); };
  const auto after = [&](size_t sweep) { weigh(sweep + 1); };
  gibbs.run(replicas, sweeps - 1, beta_of, after, random);
  return runs;
}

std::vector<double> General::estimate_means(size_t sweeps, Random random) const {
  const Gibbs gibbs(*this);
  spin::Replicas replicas = gibbs.uniform_states(random);
  const size_t annealing = sweeps / 4;
  Tallies tallies(size(), sweeps - annealing);
  const auto beta_of = [&](size_t sweep) { return annealed_beta(sweep + 1, annealing); };
  const auto record = [&](size_t sweep) {
    if (sweep >= annealing) tallies.record(sweep - annealing, replicas);
  };
  gibbs.run(replicas, sweeps, beta_of, record, random);
  return tallies.both_on(std::span(terms).first(size()));
}

void General::draw(size_t sweeps, Random random, MatrixView<float> rows) const {
  const Gibbs gibbs(*this);
  spin::Replicas replicas = gibbs.uniform_states(random);
  const auto beta_of = [&](size_t sweep) { return annealed_beta(sweep + 1, sweeps * 3 / 4); };
  const auto unwatched = [](size_t /*sweep*/) {};
  gibbs.run(replicas, sweeps, beta_of, unwatched, random);
  for (size_t lane = 0; lane < rows.rows; ++lane) {
    for (size_t unit = 0; unit < rows.cols; ++unit) rows(lane, unit) = replicas.on(unit, lane) ? 1 : 0;
  }
}

}  // namespace spinet::boltzmann
