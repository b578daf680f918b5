#include "spinet/anneal.h"

#include <gtest/gtest.h>

#include <set>

#include "problems.h"
#include "spin/recombine.h"
#include "spin/reduction.h"
#include "support/files.h"
#include "support/simd.h"

namespace spinet {
namespace {

using testing::all_energies;
using testing::energy_of;
using testing::random_problem;

constexpr ProblemKind kKinds[] = {ProblemKind::ising, ProblemKind::qubo, ProblemKind::maxcut};

double least_of(const std::vector<double>& values) { return *std::min_element(values.begin(), values.end()); }

TEST(Anneal, SmallProblemsReachTheEnumeratedOptimum) {
  std::uint64_t seed = 0;
  for (const ProblemKind kind : kKinds) {
    for (const double density : {0.2, 0.4, 1.0}) {
      for (const int largest : {1, 5, 2000, 0}) {
        Problem problem = random_problem(kind, 11, density, largest, ++seed);
        problem.offset = 7;
        const std::vector<double> energies = all_energies(problem);
        const AnnealResult lowest = anneal(problem, {.sweeps = 100});
        EXPECT_NEAR(lowest.best.energy, least_of(energies), 1e-9) << seed;
        EXPECT_NEAR(lowest.best.energy, energy_of(problem, lowest.best.state), 1e-9) << seed;
        EXPECT_NEAR(anneal(problem, {.reads = 2, .sweeps = 64, .tempering = 8}).best.energy, least_of(energies), 1e-9);
        if (kind == ProblemKind::maxcut) continue;
        const AnnealResult highest = anneal(problem, {.maximize = true, .sweeps = 100, .rule = FlipRule::gibbs});
        EXPECT_NEAR(highest.best.energy, *std::max_element(energies.begin(), energies.end()), 1e-9) << seed;
      }
    }
  }
}

TEST(Anneal, EveryReadIsALocalMinimumWithItsOwnEnergyOnEveryTarget) {
  for (const ProblemKind kind : kKinds) {
    const Problem problem = random_problem(kind, 30, 0.2, kind == ProblemKind::qubo ? 40 : 0, 1);
    testing::for_each_simd_level([&] {
      const AnnealResult result = anneal(problem, {.reads = 35, .sweeps = 2, .all = true});
      ASSERT_EQ(result.states.size(), 35U);
      for (size_t read = 0; read < 35; ++read) {
        EXPECT_NEAR(result.energies[read], energy_of(problem, result.states[read]), 1e-9);
        for (size_t i = 0; i < problem.variables; ++i) {
          Assignment flipped = result.states[read];
          flipped[i] = flipped[i] == 1 ? problem.low_value() : std::int8_t{1};
          EXPECT_GE(energy_of(problem, flipped), result.energies[read] - 1e-9);
        }
      }
    });
  }
}

TEST(Anneal, AGraphTooLargeForTheCachesEndsInLocalMinimaOnEveryTarget) {
  constexpr std::uint32_t kSpins = 200'000;
  constexpr std::array kSizes{1.0, 1.0, 1.0, 1.0, 3.0, 200.0, 30000.0};  // for each of the sweeper's lists
  Random random(0, "large");
  Problem problem{.variables = kSpins};
  for (std::uint32_t i = 0; i < 2 * kSpins; i += 20) {
    const auto spin = [&] { return static_cast<std::uint32_t>(random.below(kSpins / 20) * 20); };
    problem.terms.push_back({spin(), spin(), kSizes[random.below(kSizes.size())] * (i % 40 == 0 ? 1 : -1)});
  }
  testing::for_each_simd_level([&] {
    // At temperature 0, and without the final descent, only the sweeps can have found a minimum.
    const AnnealOptions quench{.reads = 32, .sweeps = 16, .temperatures = {0}, .descent = false, .all = true};
    const AnnealResult result = anneal(problem, quench);
    for (const std::size_t read : {0, 13, 31}) {
      const Assignment& state = result.states[read];
      std::vector<double> savings(kSpins);
      for (const Term& term : problem.terms) {
        savings[term.i] += term.weight * state[term.i] * (term.i == term.j ? 1 : state[term.j]);
        if (term.i != term.j) savings[term.j] += term.weight * state[term.i] * state[term.j];
      }
      EXPECT_EQ(*std::max_element(savings.begin(), savings.end()), 0);
    }
  });
}

TEST(Anneal, FieldsAtTheEdgeOfALaneTypeDoNotOverflow) {
  for (const double reach : {127, 128, 32767, 32768}) {
    for (const double sign : {1, -1}) {
      const Problem star{.variables = 3, .terms = {{0, 1, sign * (reach - 2)}, {0, 2, sign}, {0, 0, sign}}};
      const AnnealOptions cold{.sweeps = 3, .temperatures = {0}, .starts = {{1, 1, 1}, {-1, -1, -1}}};
      for (const double energy : anneal(star, cold).energies) EXPECT_LE(energy, 2 - reach);
    }
  }
}

TEST(Anneal, ReadsDependOnTheirNumberAndNotOnThreads) {
  const Problem problem = random_problem(ProblemKind::ising, 120, 0.05, 0, 1);
  const AnnealOptions options{.reads = 150, .sweeps = 10, .all = true};
  const AnnealResult one = anneal(problem, options, {.threads = 1});
  EXPECT_EQ(anneal(problem, options, {.threads = 2}).states, one.states);
  EXPECT_NE(anneal(problem, options, {.seed = 1}).states, one.states);
  const AnnealResult part = anneal(problem, {.reads = 40, .sweeps = 10, .all = true});
  EXPECT_EQ(part.states, std::vector(one.states.begin(), one.states.begin() + 40));

  const AnnealOptions aimed{.target = anneal(problem).best.energy};
  const AnnealResult reached = anneal(problem, aimed, {.threads = 1});
  EXPECT_TRUE(reached.reached_target);
  EXPECT_EQ(anneal(problem, aimed, {.threads = 2}).energies, reached.energies);
}

TEST(Anneal, ScalingAProblemChangesNothing) {
  for (const int largest : {3, 0}) {
    const Problem problem = random_problem(ProblemKind::qubo, 60, 0.15, largest, 1);
    const AnnealOptions options{.sweeps = 20, .all = true};
    const AnnealResult plain = anneal(problem, options);
    for (const double scale : {1e-3, 1e-60, 7e50}) {
      Problem scaled = problem;
      for (Term& term : scaled.terms) term.weight *= scale;
      const AnnealResult result = anneal(scaled, options);
      EXPECT_TRUE(result.states == plain.states) << largest << " times " << scale;
      EXPECT_NEAR(result.first_temperature / scale, plain.first_temperature, 1e-9);
    }
  }
}

TEST(Anneal, OneTinyOrHugeTermLeavesTheTemperatures) {
  const Problem problem = random_problem(ProblemKind::ising, 60, 0.3, 1, 1);
  const AnnealOptions uneliminated{.sweeps = 1, .top = 2};
  const AnnealResult plain = anneal(problem, uneliminated);
  for (const Term odd : {Term{0, 1, 1e12}, Term{0, 1, 1e-40}, Term{60, 61, 1e-40}}) {
    Problem changed = problem;
    changed.variables = 62;
    changed.terms.push_back(odd);
    const AnnealResult result = anneal(changed, uneliminated);
    EXPECT_NEAR(result.first_temperature / plain.first_temperature, 1, 0.15);
    EXPECT_NEAR(result.last_temperature / plain.last_temperature, 1, 0.15);
  }
}

TEST(Anneal, SolvesDegenerateProblems) {
  Problem fields{.variables = 100};
  for (std::uint32_t i = 0; i < 100; ++i) fields.terms.push_back({i, i, i % 2 == 0 ? 0.001 : -0.001});
  const Problem uneven{.variables = 4, .terms = {{0, 0, 1}, {1, 1, 1e-40}, {2, 2, -1e-40}, {2, 3, 1e-40}}};
  for (const size_t top : {1, 2}) {  // with and without elimination
    EXPECT_NEAR(anneal(fields, {.top = top}).best.energy, -0.1, 1e-15);
    EXPECT_EQ(anneal({.offset = 2}, {.top = top}).best.energy, 2);
    EXPECT_EQ(anneal({.variables = 3}, {.top = top}).best.state.size(), 3U);
    EXPECT_EQ(anneal({.variables = 1, .terms = {{0, 0, -2}}}, {.top = top}).best.state, Assignment{1});
    const Assignment state = anneal(uneven, {.top = top}).best.state;
    EXPECT_EQ(Assignment(state.begin(), state.begin() + 2), (Assignment{-1, -1}));
    EXPECT_EQ(state[2], -state[3]);
  }
}

TEST(Anneal, TopStatesAreTheBestDistinctOnes) {
  const Problem problem = random_problem(ProblemKind::qubo, 8, 0.6, 0, 1);
  std::vector<double> energies = all_energies(problem);
  std::sort(energies.begin(), energies.end());
  const AnnealResult result = anneal(problem, {.top = 8});
  std::set<Assignment> distinct;
  ASSERT_EQ(result.top.size(), 8U);
  for (size_t rank = 0; rank < 8; ++rank) {
    EXPECT_NEAR(result.top[rank].energy, energies[rank], 1e-12);
    EXPECT_NEAR(result.top[rank].energy, energy_of(problem, result.top[rank].state), 1e-12);
    distinct.insert(result.top[rank].state);
  }
  EXPECT_EQ(distinct.size(), 8U);
}

TEST(Anneal, ClampsHoldAndTheRestIsOptimal) {
  const Problem problem = random_problem(ProblemKind::qubo, 10, 0.8, 0, 1);
  const std::vector<double> energies = all_energies(problem);
  for (const size_t low_bits : {0, 1, 2, 3}) {
    double least = HUGE_VAL;
    for (size_t bits = low_bits; bits < energies.size(); bits += 4) least = std::min(least, energies[bits]);
    const std::vector<Clamp> clamps = {{0, static_cast<int>(low_bits % 2)}, {1, static_cast<int>(low_bits / 2)}};
    const AnnealResult result = anneal(problem, {.sweeps = 50, .clamps = clamps});
    EXPECT_NEAR(result.best.energy, least, 1e-12);
    EXPECT_EQ(static_cast<size_t>(result.best.state[0] + 2 * result.best.state[1]), low_bits);
  }
}

TEST(Anneal, AReadEndsNoWorseThanItsStart) {
  const Problem problem = random_problem(ProblemKind::ising, 100, 0.2, 0, 1);
  const Solution good = anneal(problem).best;
  for (const double energy : anneal(problem, {.sweeps = 3, .starts = {good.state}}).energies)
    EXPECT_LE(energy, good.energy);
  const Assignment ones(100, 1);
  EXPECT_EQ(anneal(problem, {.sweeps = 0, .descent = false, .starts = {ones}}).best.state, ones);
}

TEST(Anneal, AStopRequestGivesTheBestSoFar) {
  const Problem problem = random_problem(ProblemKind::ising, 100, 0.2, 1, 1);
  std::atomic<bool> stop = false;
  const auto on_progress = [&](const Progress& progress) { stop = progress.status.starts_with("best energy -"); };
  const AnnealResult result = anneal(problem, {.sweeps = 1'000'000'000}, {.stop = &stop, .on_progress = on_progress});
  EXPECT_TRUE(result.interrupted);
  EXPECT_EQ(result.best.energy, energy_of(problem, result.best.state));
}

TEST(Anneal, RefusesBadRequests) {
  const Problem pair{.kind = ProblemKind::qubo, .variables = 2, .terms = {{0, 1, 1}}};
  EXPECT_REFUSED(anneal(pair, {.starts = {{0, 10}}}), "are 0 or 1, not '10'");
  EXPECT_REFUSED(anneal(pair, {.starts = {{0}}}), "has 1 values");
  EXPECT_REFUSED(anneal(pair, {.clamps = {{0, 1}, {0, 0}}}), "two different values");
  EXPECT_REFUSED(anneal(pair, {.reads = 0}), "reads");
  EXPECT_REFUSED(anneal(pair, {.time = -1}), "time");
  EXPECT_REFUSED(anneal(pair, {.temperatures = {1, 0}}), "linear or given");
  EXPECT_REFUSED(anneal(pair, {.sweeps = 2, .temperatures = {3, 2, 1}}), "as many sweeps");
  EXPECT_REFUSED(anneal({.variables = 1, .terms = {{0, 1, 1}}}), "only 1");
  EXPECT_REFUSED(anneal({.variables = 1, .terms = {{0, 0, NAN}}}), "finite");
}

TEST(Reduction, ChangesEveryCoreStatesEnergyByOneConstant) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Problem problem = random_problem(ProblemKind::ising, 60, 0.08, seed % 2 == 0 ? 0 : 2, seed);
    const spin::Graph graph = spin::make_graph(problem.variables, problem.terms);
    const spin::Reduction reduction(graph, {}, true);
    ASSERT_LT(reduction.core().size(), graph.size());
    Random random(seed, "states");
    const spin::Replicas states(reduction.core().size(), random);
    const spin::LaneValues core = reduction.core().energies(states);
    const spin::LaneValues whole = graph.energies(reduction.expand(states, random));
    for (size_t lane = 1; lane < spin::kLanes; ++lane) EXPECT_NEAR(whole[lane] - core[lane], whole[0] - core[0], 1e-9);
  }
}

TEST(Recombine, TakesTheBestPartOfEachReplica) {
  // Separate chains of two spins; lane l has chain l broken, and so no lane is at the optimum.
  std::vector<Term> terms;
  spin::Replicas replicas(2 * spin::kLanes);
  for (std::uint32_t lane = 0; lane < spin::kLanes; ++lane) {
    terms.push_back({2 * lane, 2 * lane + 1, 1});
    replicas.set(2 * lane, lane, true);
  }
  const spin::Graph graph = spin::make_graph(replicas.spins(), terms);
  EXPECT_EQ(graph.energies(replicas)[0], -30);
  spin::recombine_into_best(graph, replicas);
  EXPECT_EQ(graph.energies(replicas)[0], -32);
}

}  // namespace
}  // namespace spinet
