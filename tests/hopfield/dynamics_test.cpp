#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "hopfield/memories.h"
#include "kernels/bit_distance.h"
#include "models/hopfield/net.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

// The energy by its definition, in double precision.
std::function<double(const Pattern&)> energy_function(const Model& model, const HopfieldOptions& options) {
  if (options.rule != StorageRule::dense) {
    return [w = floats_of(model, "weights"), b = floats_of(model, "biases")](const Pattern& state) {
      const std::vector<double> s = signs_of(state);
      double energy = 0;
      for (size_t i = 0; i < s.size(); ++i) {
        energy -= s[i] * (b[i] + std::inner_product(s.begin(), s.end(), &w[i * s.size()], 0.0) / 2);
      }
      return energy;
    };
  }
  return [patterns = stored_signs(model), options](const Pattern& state) {
    const std::vector<double> s = signs_of(state);
    const double beta = options.sharpness.value_or(std::log(2 * patterns.size()) / 2);
    double sum = 0;
    for (const auto& x : patterns) {
      const double overlap = std::inner_product(s.begin(), s.end(), x.begin(), 0.0);
      sum += options.degree ? std::pow(std::max(0.0, overlap), *options.degree) : std::exp(beta * overlap);
    }
    return options.degree ? -std::pow(sum, 1.0 / static_cast<double>(*options.degree)) : -std::log(sum) / beta;
  };
}

TEST(HopfieldDynamics, EachAsynchronousFlipLowersTheEnergy) {
  using enum StorageRule;
  const std::vector<HopfieldOptions> memories{
      {hebb},  {storkey},     {projection}, {margin},       {unlearning, {}, {}, 20},
      {dense}, {dense, 0.05}, {dense, 0.5}, {dense, {}, 2}, {dense, {}, 5}};
  EXPECT_TRUE(rc::check([&] {
    const HopfieldOptions options = *rc::gen::elementOf(memories);
    const auto pixels = *rc::gen::resize(100, rc::gen::inRange<size_t>(2, 140));
    const auto seed = *rc::gen::arbitrary<std::uint32_t>();
    const Model model = store(random_patterns(1 + seed % 12, pixels, seed), options);
    const auto energy_of = energy_function(model, options);
    const Table probe = random_patterns(1, pixels, seed + 1);
    const Recollection end = recall(model, probe)[0];
    RC_PRE(options.rule != dense || end.outcome != Outcome::inverted);  // repaired as its positive
    RC_ASSERT(std::abs(end.energy - energy_of(end.state)) < 1e-4 * (1 + std::abs(end.energy)));
    double before = INFINITY;
    for (size_t steps = 0; steps <= end.steps; ++steps) {
      const Recollection now = recall(model, probe, {.steps = steps})[0];
      RC_ASSERT(now.energy <= before + 1e-9);
      RC_ASSERT(std::abs(now.energy - energy_of(now.state)) < 1e-4 * (1 + std::abs(now.energy)));
      before = now.energy;
    }
  }));
}

// On the way, a pattern with no overlap at first gains one, and must get its vote at once.
TEST(HopfieldDynamics, PatternsThatComeIntoReachAreCounted) {
  const Model model = store(random_patterns(9, 44, 18356), {.degree = 2});
  const Table probe = random_patterns(1, 44, 18357);
  for (size_t steps = 0; steps < 30; ++steps) {
    EXPECT_LE(recall(model, probe, {.steps = steps + 1})[0].energy, recall(model, probe, {.steps = steps})[0].energy);
  }
}

// One synchronous update of Hebb's net, in whole numbers.
std::vector<double> update_plainly(const std::vector<float>& w, const std::vector<double>& s) {
  std::vector<double> next = s;
  for (size_t i = 0; i < s.size(); ++i) {
    const double field = std::inner_product(s.begin(), s.end(), &w[i * s.size()], 0.0) * static_cast<double>(s.size());
    if (s[i] * std::round(field) < 0) next[i] = -s[i];
  }
  return next;
}

TEST(HopfieldDynamics, MatchesThePlainUpdatesOnEveryInstructionSet) {
  const Table patterns = random_patterns(20, 131, 1);
  const Table probes = table_of_bits(stored_pattern(store(patterns, {}), 3).on, 131);
  for (const Dynamics dynamics : {Dynamics::async, Dynamics::sync}) {
    const Model first = store(patterns, {StorageRule::hebb});
    const RecallOptions options{.noise = 0.25, .dynamics = dynamics};
    const Recollection expected = recall(first, probes, options)[0];
    const std::vector<float> weights = floats_of(first, "weights");
    EXPECT_GT(expected.steps, 1U);
    std::vector<double> state = signs_of(expected.probe);
    for (size_t steps = 1; steps <= expected.steps; ++steps) {
      const std::vector<double> wanted = update_plainly(weights, state);
      const auto next = signs_of(recall(first, probes, {.noise = 0.25, .dynamics = dynamics, .steps = steps})[0].state);
      const auto flipped = std::ranges::mismatch(state, next).in1 - state.begin();
      state.at(flipped) = wanted[flipped];
      ASSERT_EQ(next, dynamics == Dynamics::sync ? wanted : state);
      state = next;
    }
    EXPECT_EQ(state, signs_of(expected.state));
    EXPECT_EQ(update_plainly(weights, state) != state, expected.outcome == Outcome::cycle);
    for_each_simd_level([&] {
      const Recollection result = recall(store(patterns, {StorageRule::hebb}), probes, options)[0];
      EXPECT_EQ(result.state, expected.state);
      EXPECT_EQ(result.steps, expected.steps);
      EXPECT_EQ(result.energy, expected.energy);
    });
  }
}

TEST(HopfieldDynamics, DistancesAreCountedOnEveryInstructionSet) {
  for (const size_t words : {1, 13, 64, 203}) {
    Matrix<std::uint64_t> rows(19, words);
    Random random(words, "bits");
    std::generate_n(rows.row(0), rows.rows() * words, [&] { return random.bits(); });
    const kernels::WordRows all = rows.view();
    for (const bool masked : {false, true}) {
      std::vector<std::uint32_t> expected(2 * 15);
      for (size_t k = 0; k < expected.size() * words; ++k) {
        const auto [i, j, w] = std::array{k / words / 15, k / words % 15, k % words};
        expected[k / words] += std::popcount((all(i, w) ^ all(4 + j, w)) & (masked ? all(2 + i, w) : ~0ULL));
      }
      for_each_simd_level([&] {
        std::vector<std::uint32_t> found(expected.size());
        kernels::count_differences(all.slice_rows(0, 2), masked ? all.slice_rows(2, 2) : kernels::WordRows{},
                                   all.slice_rows(4, 15), {found.data(), 2, 15});
        EXPECT_EQ(found, expected);
      });
    }
  }
}

TEST(HopfieldDynamics, GibbsSweepsSampleTheBoltzmannDistribution) {
  const std::vector<float> weights{0, 0.5, 0.5, 0};
  const std::vector<float> biases{0.25, -0.5};
  const hopfield::Net net({weights.data(), 2, 2}, biases, 0.25);
  constexpr double kTemperature = 0.8;
  constexpr int kSamples = 4000;
  std::array<std::uint64_t, 1> state{};
  hopfield::Fields fields = net.fields_of(state);
  Random random(0, "test");
  std::array<double, 4> shares{};
  for (int k = 0; k < kSamples; ++k) {
    net.settle({.temperature = kTemperature, .sweeps = 3, .steps = 0}, random, state, fields);
    shares[state[0]] += 1.0 / kSamples;
  }
  std::array<double, 4> exact{0.5 + 0.25, -0.5 + 0.75, -0.5 - 0.75, 0.5 - 0.25};  // -E for --, +-, -+, ++
  for (double& weight : exact) weight = std::exp(weight / kTemperature);
  for (size_t k = 0; k < 4; ++k) EXPECT_NEAR(shares[k], exact[k] / std::reduce(exact.begin(), exact.end()), 0.025);
}

TEST(HopfieldDynamics, ThreadsAndSavingChangeNothing) {
  const Table patterns = random_patterns(12, 300, 2);
  for (size_t rule = 0; rule < names_of(StorageRule{}).size(); ++rule) {
    SCOPED_TRACE(rule);
    HopfieldOptions options{static_cast<StorageRule>(rule)};
    if (options.rule == StorageRule::unlearning) options.dreams = 30;
    const Model model = store(patterns, options, {.threads = 1});
    EXPECT_TRUE(model.to_bytes() == store(patterns, options, {.threads = 2}).to_bytes());
    const Model loaded = Model::from_bytes(model.to_bytes());
    EXPECT_TRUE(model.to_bytes() == loaded.to_bytes());
    const Table probes = random_patterns(20, 300, 3);
    const RecallOptions warm{.noise = 0.1, .temperature = 0.5, .sweeps = 1};
    const auto one = recall(model, probes, warm, {.threads = 1});
    const auto two = recall(loaded, probes, warm, {.threads = 2});
    for (size_t k = 0; k < one.size(); ++k) {
      EXPECT_EQ(one[k].state, two[k].state);
      EXPECT_EQ(one[k].energy, two[k].energy);
    }
  }
}

}  // namespace
}  // namespace spinet::testing
