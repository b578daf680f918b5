#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/random.h"
#include "spinet/problem.h"

namespace spinet::testing {

/// The energy by its definition, with none of the library's conversions.
inline double energy_of(const Problem& problem, const Assignment& state) {
  double energy = problem.offset;
  for (const Term& term : problem.terms) {
    if (term.i != term.j) energy += term.weight * state[term.i] * state[term.j];
    if (term.i == term.j && problem.kind != ProblemKind::maxcut) energy += term.weight * state[term.i];
  }
  return energy;
}

/// The energies of all states. Bit i of the index says whether variable i is 1.
inline std::vector<double> all_energies(const Problem& problem) {
  std::vector<double> energies(std::size_t{1} << problem.variables);
  Assignment state(problem.variables);
  for (std::size_t bits = 0; bits < energies.size(); ++bits) {
    for (std::size_t i = 0; i < state.size(); ++i)
      state[i] = (bits >> i & 1) != 0 ? std::int8_t{1} : problem.low_value();
    energies[bits] = energy_of(problem, state);
  }
  return energies;
}

/// Each pair, and each variable by itself, has a term with probability `density`. Weights are whole numbers up to
/// `largest` in size, or for 0 drawn from N(0, 1).
inline Problem random_problem(ProblemKind kind, std::uint32_t variables, double density, int largest,
                              std::uint64_t seed) {
  Random random(seed, "problem");
  Problem problem{.kind = kind, .variables = variables};
  for (std::uint32_t i = 0; i < variables; ++i) {
    for (std::uint32_t j = i; j < variables; ++j) {
      if (random.uniform() >= density) continue;
      const double size = largest == 0 ? random.normal() : static_cast<double>(1 + random.below(largest));
      problem.terms.push_back({i, j, random.below(2) == 0 ? size : -size});
    }
  }
  return problem;
}

/// How many standard deviations Pearson's statistic lies above its mean, by Wilson and Hilferty's cube root.
/// Cells that expect fewer than ten counts are pooled.
inline double chi_square_deviations(const std::vector<double>& counts, const std::vector<double>& probabilities) {
  double total = 0;
  for (const double count : counts) total += count;
  double statistic = 0;
  double freedom = -1;
  double pooled_count = 0;
  double pooled_expectation = 0;
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    const double expected = total * probabilities[cell];
    if (expected < 10) {
      pooled_count += counts[cell];
      pooled_expectation += expected;
    } else {
      statistic += std::pow(counts[cell] - expected, 2) / expected;
      ++freedom;
    }
  }
  if (pooled_expectation > 0) {
    statistic += std::pow(pooled_count - pooled_expectation, 2) / std::max(pooled_expectation, 1.0);
    ++freedom;
  }
  const double variance = 2 / (9 * freedom);
  return (std::cbrt(statistic / freedom) - 1 + variance) / std::sqrt(variance);
}

}  // namespace spinet::testing
