#include <gtest/gtest.h>

#include <numeric>

#include "problems.h"
#include "spin/schedule.h"
#include "spin/sweeper.h"
#include "spinet/anneal.h"
#include "support/simd.h"

namespace spinet::spin {
namespace {

using testing::chi_square_deviations;
using testing::random_problem;

constexpr double kMostDeviations = 4;
constexpr FlipRule kRules[] = {FlipRule::metropolis, FlipRule::gibbs};

std::vector<double> boltzmann_distribution(const Problem& problem, double temperature) {
  std::vector<double> odds = testing::all_energies(problem);
  double sum = 0;
  for (double& value : odds) sum += value = std::exp(-value / temperature);
  for (double& value : odds) value /= sum;
  return odds;
}

Graph ising_graph(const Problem& problem) {
  return make_graph(problem.variables, problem.terms, Units::plus_minus, -1);
}

size_t bits_in_lane(const Replicas& replicas, size_t lane, size_t spins) {
  size_t bits = 0;
  for (size_t spin = 0; spin < spins; ++spin) bits |= (replicas.on(spin, lane) ? 1U : 0U) << spin;
  return bits;
}

// The states of the first spins at the end of many separate chains, block after block.
std::vector<size_t> draw(const Sweeper& sweeper, size_t size, size_t spins, double temperature, size_t blocks) {
  const std::vector<double> temperatures(24, temperature);
  std::vector<size_t> samples;
  for (size_t block = 0; block < blocks; ++block) {
    Random random = Random(1, "samples").fork(block);
    Replicas replicas(size, random);
    sweeper.sweep_at(temperatures, replicas, random);
    for (size_t lane = 0; lane < kLanes; ++lane) samples.push_back(bits_in_lane(replicas, lane, spins));
  }
  return samples;
}

double deviations_from(const std::vector<double>& probabilities, const std::vector<size_t>& samples) {
  std::vector<double> counts(probabilities.size());
  for (const size_t sample : samples) ++counts[sample];
  return chi_square_deviations(counts, probabilities);
}

std::vector<size_t> states_as_bits(const AnnealResult& result) {
  std::vector<size_t> samples;
  for (const Assignment& state : result.states) {
    samples.push_back(0);
    for (size_t i = 0; i < state.size(); ++i) samples.back() |= (state[i] == 1 ? 1U : 0U) << i;
  }
  return samples;
}

TEST(Sampling, MatchesBoltzmannForBothRulesInEveryLaneTypeOnEveryTarget) {
  const struct {
    int largest;
    double temperature;
    size_t (*sites)(const kernels::SweepPlan&);
  } cases[] = {{1, 2.5, [](const kernels::SweepPlan& plan) { return plan.counted.sites.size(); }},
               {9, 14, [](const kernels::SweepPlan& plan) { return plan.int8.sites.size(); }},
               {900, 1400, [](const kernels::SweepPlan& plan) { return plan.int16.sites.size(); }},
               {0, 2.5, [](const kernels::SweepPlan& plan) { return plan.float32.sites.size(); }}};
  for (const auto& lanes : cases) {
    const Problem problem = random_problem(ProblemKind::ising, 5, 1, lanes.largest, 1);
    const std::vector<double> exact = boltzmann_distribution(problem, lanes.temperature);
    for (const FlipRule rule : kRules) {
      const Sweeper sweeper(ising_graph(problem), {.rule = rule});
      ASSERT_EQ(lanes.sites(sweeper.plan()), 5U);
      testing::for_each_simd_level([&] {
        const std::vector<size_t> samples = draw(sweeper, 5, 5, lanes.temperature, 300);
        EXPECT_LT(deviations_from(exact, samples), kMostDeviations) << name_of(rule) << " " << lanes.largest;
        // The test can tell: a temperature that is a fifth off fails it.
        EXPECT_GT(deviations_from(boltzmann_distribution(problem, 1.2 * lanes.temperature), samples), kMostDeviations);
      });
    }
  }
}

TEST(Sampling, MatchesBoltzmannWithKeptFields) {
  // Faint links to many more spins make the graph dense, and leave the first five as they were.
  const Problem small = random_problem(ProblemKind::ising, 5, 1, 0, 1);
  Problem dense = random_problem(ProblemKind::ising, 64, 1, 0, 2);
  for (Term& term : dense.terms) term.weight *= 1e-6;
  dense.terms.insert(dense.terms.end(), small.terms.begin(), small.terms.end());
  for (const FlipRule rule : kRules) {
    const Sweeper sweeper(ising_graph(dense), {.rule = rule});
    ASSERT_EQ(sweeper.plan().dense.rows(), 64U);
    EXPECT_LT(deviations_from(boltzmann_distribution(small, 2.5), draw(sweeper, 64, 5, 2.5, 100)), kMostDeviations);
  }
}

TEST(Sampling, KeptFieldsComeToRestInLocalMinimaOnEveryTarget) {
  const Graph graph = ising_graph(random_problem(ProblemKind::ising, 90, 1, 300, 1));
  const Sweeper sweeper(graph);
  ASSERT_EQ(sweeper.plan().dense.rows(), 90U);
  std::vector<std::uint32_t> spins(graph.size());
  std::iota(spins.begin(), spins.end(), 0);
  testing::for_each_simd_level([&] {
    Random random(1, "start");
    Replicas replicas(graph.size(), random);
    EXPECT_TRUE(sweeper.descend(replicas, 100));
    EXPECT_FALSE(kernels::align_spins(graph, spins, replicas.data()));
  });
}

TEST(Sampling, ReplicasAreIndependent) {
  const Problem problem = random_problem(ProblemKind::ising, 3, 1, 2, 3);
  const std::vector<double> single = boltzmann_distribution(problem, 3);
  std::vector<double> joint;
  for (const double first : single) {
    for (const double second : single) joint.push_back(first * second);
  }
  for (const FlipRule rule : kRules) {
    const std::vector<size_t> samples = draw(Sweeper(ising_graph(problem), {.rule = rule}), 3, 3, 3, 1024);
    for (const size_t distance : {1, 2, 8, 16, 32}) {  // 32 is the same lane of the next block
      std::vector<size_t> pairs;
      for (size_t i = 0; i < samples.size(); ++i) {
        if ((i & distance) == 0) pairs.push_back(samples[i] * single.size() + samples[i + distance]);
      }
      EXPECT_LT(deviations_from(joint, pairs), kMostDeviations) << name_of(rule) << " at " << distance;
    }
  }
}

TEST(Sampling, WithSharedNoiseEachLaneIsStillExact) {
  const Problem problem = random_problem(ProblemKind::ising, 4, 1, 3, 1);
  for (const FlipRule rule : kRules) {
    const std::vector<size_t> all =
        draw(Sweeper(ising_graph(problem), {.rule = rule, .shared_noise = true}), 4, 4, 5, 2000);
    std::vector<size_t> apart;
    for (size_t i = 0; i < all.size(); i += 8) apart.push_back(all[i]);
    EXPECT_LT(deviations_from(boltzmann_distribution(problem, 5), apart), kMostDeviations);
  }
}

TEST(Sampling, MetropolisLeavesTheStatesOfARingWhoseFlipsAreAllFree) {
  const Problem ring{.variables = 4, .terms = {{0, 1, -1}, {1, 2, -1}, {2, 3, -1}, {3, 0, -1}}};
  const AnnealResult result = anneal(ring, {.reads = 6400, .sweeps = 100, .temperatures = {2}, .all = true});
  EXPECT_LT(deviations_from(boltzmann_distribution(ring, 2), states_as_bits(result)), kMostDeviations);
}

TEST(Sampling, TemperingSamplesAQuboAtItsLastTemperature) {
  const Problem problem = random_problem(ProblemKind::qubo, 5, 1, 0, 4);
  const AnnealResult result = anneal(
      problem, {.reads = 3200, .sweeps = 64, .temperatures = {2, 0.6}, .tempering = 3, .descent = false, .all = true});
  EXPECT_LT(deviations_from(boltzmann_distribution(problem, 0.6), states_as_bits(result)), kMostDeviations);
}

TEST(Sampling, EachLaneHasItsOwnClamps) {
  const std::vector<Term> chain = {{0, 1, 1}, {1, 2, 1}, {1, 1, 0.5}};
  const Sweeper sweeper(make_graph(3, chain));
  Replicas clamped(3);
  clamped.set_lanes_on(0, 0x0000ffff);
  Replicas replicas(3);
  replicas.set_lanes_on(1, kAllLanes);
  replicas.set_lanes_on(2, kAllLanes);
  EXPECT_TRUE(sweeper.descend(replicas, 10, &clamped));
  EXPECT_EQ(replicas.lanes_on(0), 0xffff0000);
}

TEST(Schedule, HasTheShapeAsked) {
  EXPECT_EQ(Schedule(Cooling::linear, 4, 0).temperatures(3), (std::vector<double>{4, 2, 0}));
  EXPECT_NEAR(Schedule(Cooling::geometric, 8, 2).temperatures(3)[1], 4, 1e-12);
  EXPECT_EQ(Schedule(std::vector<double>{3, 1, 2}).temperatures(6), (std::vector<double>{3, 3, 1, 1, 2, 2}));
}

}  // namespace
}  // namespace spinet::spin
