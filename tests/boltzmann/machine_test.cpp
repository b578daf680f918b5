#include <gtest/gtest.h>

#include "boltzmann/enumeration.h"
#include "kernels/binary_product.h"
#include "models/boltzmann/inference.h"
#include "models/boltzmann/training.h"
#include "spinet/boltzmann.h"
#include "spinet/error.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

using boltzmann::General;
using boltzmann::Machine;
using boltzmann::Restricted;
using boltzmann::Units;

/// Three binary units and a category of three.
Units mixed_units() { return {3, {3}}; }

std::vector<UnitRow> mixed_rows() {
  return {{1, 0, 1, 0, 1, 0},   {0, 0, 1, 1, 0, 0},         {1, 0, 1, 0, 1, 0},
          {NAN, 1, 0, 0, 0, 1}, {0, NAN, 1, NAN, NAN, NAN}, UnitRow(6, NAN)};
}

void for_each_small_machine(const std::function<void(const Machine&, const Enumeration&)>& check) {
  for (const size_t hidden : {2, 5}) {  // either layer is the one that is summed over
    const Restricted machine = random_restricted(mixed_units(), hidden);
    check(machine, enumerate(machine));
  }
  for (const auto& [hidden, states] :
       {std::pair{0, UnitStates::spin}, {3, UnitStates::spin}, {3, UnitStates::binary}}) {
    const General machine = random_general(mixed_units(), hidden, states);
    check(machine, enumerate(machine));
  }
}

TEST(Boltzmann, ExactLikelihoodsAndMeansEqualAPlainSum) {
  for_each_simd_level([] {
    for_each_small_machine([](const Machine& machine, const Enumeration& truth) {
      const Random random(0, "test");
      const std::vector<UnitRow> rows = mixed_rows();
      const auto found = log_likelihood(machine, samples_of(rows), log_partition(machine, random), random);
      EXPECT_FALSE(found.mean.error);
      EXPECT_NEAR(found.log_partition.value, std::log(truth.weight({})), 1e-5);
      Matrix<float> features = padded_matrix(rows.size(), machine.hidden());
      hidden_features(machine, samples_of(rows), features.view());
      for (size_t row = 0; row < rows.size(); ++row) {
        EXPECT_NEAR(found.rows[row], truth.log_probability(rows[row]), 1e-5);
        UnitRow means = rows[row];
        EXPECT_TRUE(infer_means(machine, means, {}, random));
        means.insert(means.end(), features.row(row), features.row(row) + machine.hidden());
        for (size_t unit = 0; unit < means.size(); ++unit) EXPECT_NEAR(means[unit], truth.mean(unit, rows[row]), 1e-5);
      }
    });
  });
}

TEST(Boltzmann, ChainsAgreeWithExactSums) {
  for_each_small_machine([](const Machine& machine, const Enumeration& truth) {
    const boltzmann::Estimate estimate = estimate_log_partition(machine, 0, Random(0, "test"));
    EXPECT_LT(estimate.error.value_or(1), 0.02);
    EXPECT_NEAR(estimate.value, std::log(truth.weight({})), 4 * estimate.error.value_or(0));
    const std::vector<double> means = machine.estimate_means(1000, Random(0, "test"));
    for (size_t unit = 0; unit < means.size(); ++unit) EXPECT_NEAR(means[unit], truth.mean(unit, {}), 0.025);
  });
}

TEST(Boltzmann, ChainsOfLinkedCategoriesAgreeWithExactSums) {
  for (const UnitStates states : {UnitStates::binary, UnitStates::spin}) {
    for (const Units& visible : {Units{0, {2, 9, 3}}, Units{1, {3, 4}}}) {
      const General machine = random_general(visible, visible.binary, states);
      const Enumeration truth = enumerate(machine);
      const boltzmann::Estimate estimate = estimate_log_partition(machine, 0, Random(0, "test"));
      EXPECT_NEAR(estimate.value, std::log(truth.weight({})), 0.02);
      const std::vector<double> means = machine.estimate_means(4000, Random(0, "test"));
      for (size_t unit = 0; unit < means.size(); ++unit) EXPECT_NEAR(means[unit], truth.mean(unit, {}), 0.025);
    }
  }
}

TEST(Boltzmann, CategoriesThatAreLinkedOnlyInPartDoNotLoad) {
  General machine = random_general({0, {3, 4}}, 0, UnitStates::binary);
  EXPECT_NO_THROW(General(machine.visible(), machine.state()));
  machine.terms.pop_back();
  EXPECT_THROW(General(machine.visible(), machine.state()), InputError);
}

TEST(Boltzmann, APhaseGivesTheExactMomentsInEitherOrderOfUpdates) {
  const General machine = random_general({4}, 0, UnitStates::binary);
  const Enumeration truth = enumerate(machine);
  BoltzmannNetwork network{machine.size()};
  for (const Term& term : machine.terms) network.couplings.push_back({term.i, term.j, term.weight});
  for (const bool random_probes : {false, true}) {
    BoltzmannPhase phase{.annealing = std::vector(20, machine.temperature()), .sweeps = 1000};
    phase.random_probes = random_probes;
    phase.chains.assign(40, {true, std::nullopt, std::nullopt, std::nullopt});
    const std::vector<double> moments = measure_phase(network, phase, 0);
    for (size_t k = 0; k < moments.size(); ++k) {
      UnitRow both{1, NAN, NAN, NAN};
      both[machine.terms[k].i] = both[machine.terms[k].j] = 1;
      EXPECT_NEAR(moments[k], truth.weight(both) / truth.weight({1}), 0.02);
    }
  }
}

TEST(Boltzmann, DrawsFollowTheClampedDistribution) {
  constexpr size_t kDraws = 3000;
  const UnitRow clamped{NAN, 1, NAN, NAN, NAN, NAN};
  for_each_small_machine([&](const Machine& machine, const Enumeration& truth) {
    for (const std::optional<size_t> sweeps : {std::optional<size_t>(), std::optional<size_t>(40)}) {
      const Matrix<float> rows = draw_rows(machine, clamped, kDraws, sweeps, Random(0, "test"));
      std::map<UnitRow, double> counts;
      for (size_t row = 0; row < kDraws; ++row) ++counts[{rows.row(row), rows.row(row) + rows.cols()}];
      double chi_square = -double{kDraws};
      for (const auto& [row, count] : counts)
        chi_square += count * count / (kDraws * truth.weight(row) / truth.weight(clamped));
      EXPECT_LT(chi_square, 37);  // 11 degrees of freedom, at a level of 1e-4
    }
  });
}

TEST(Boltzmann, ImportanceSamplingAgreesWithExactLogZ) {
  const auto check = [](const Restricted& machine) {
    const boltzmann::Estimate estimate = estimate_log_partition(machine, 0, Random(0, "test"));
    EXPECT_LT(estimate.error.value_or(1), 0.05);
    EXPECT_NEAR(estimate.value, machine.exact_log_partition(), 4 * estimate.error.value_or(0));
  };
  for_each_simd_level([&] { check(random_restricted({6}, 4)); });
  check(random_restricted({70}, 10, 0.4));
  Restricted gaussian = random_restricted({2, {}, 3}, 4, 0.7);
  gaussian.precisions = {0.5, 2, 6};
  check(gaussian);
}

TEST(Boltzmann, AGaussianDensityIntegratesToOne) {
  Restricted machine = random_restricted({0, {}, 1}, 3);
  machine.precisions = {2.5};
  constexpr size_t kPoints = 800;
  constexpr double kStep = 0.025;
  boltzmann::Samples grid{{kPoints, 0}, {kPoints, 1}, std::vector<std::uint8_t>(kPoints)};
  for (size_t i = 0; i < kPoints; ++i) grid.gaussian(i, 0) = static_cast<float>(kStep * static_cast<double>(i) - 10);
  double integral = 0;
  for (const double value : log_likelihood(machine, grid, {machine.exact_log_partition()}, Random(0, "")).rows)
    integral += kStep * std::exp(value);
  EXPECT_NEAR(integral, 1, 1e-4);
}

TEST(Boltzmann, AHiddenInputOfAHundredHasAFiniteFreeEnergy) {
  for_each_simd_level([] {
    Restricted machine({1}, 2);
    machine.hidden_bias[0] = 100;
    machine.hidden_bias[1] = -100;
    const Matrix<float> row = padded_matrix(1, 1);
    double log_weight = 0;
    machine.log_weights(row.view(), &log_weight);
    EXPECT_NEAR(log_weight, 100, 1e-4);
  });
}

/// One plain step from `start` over all the rows.
boltzmann::Trained step_once(const Machine& start, const std::vector<UnitRow>& rows, TrainOptions options) {
  options.recipe = Recipe::plain;
  options.epochs = 1;
  options.batch_size = rows.size();
  History history;
  const Run run;
  const boltzmann::Samples samples = samples_of(rows);
  const boltzmann::Job job{start.visible(), samples, nullptr, nullptr, {}, options, &start, run, history};
  return dynamic_cast<const General*>(&start) != nullptr ? train_general(job, {}, {}) : train_restricted(job);
}

/// G, but for the data's entropy, which no weight changes.
template <class Kind>
double divergence(const Kind& machine, const std::vector<UnitRow>& rows) {
  const Enumeration truth = enumerate(machine);
  double sum = 0;
  for (const UnitRow& row : rows) sum -= truth.log_probability(row) / static_cast<double>(rows.size());
  return sum;
}

TEST(Boltzmann, TheLearningRuleIsTheFiniteDifferenceGradientOfG) {
  constexpr double kNudge = 1e-4;
  const std::vector<UnitRow> rows = mixed_rows();
  for (const UnitStates states : {UnitStates::binary, UnitStates::spin}) {
    General machine = random_general(mixed_units(), 3, states);
    const auto stepped = [&](BoltzmannOptions options) {
      return dynamic_cast<const General&>(
                 *step_once(machine, rows, {.learning_rate = 1, .boltzmann = std::move(options)}).machine)
          .terms;
    };
    const std::vector<Term> exact = stepped({.sampler = Sampler::exact});
    const std::vector<Term> annealed = stepped({.sampler = Sampler::anneal, .chains = 6000});
    const std::vector<Term> persistent = stepped({.sampler = Sampler::pcd, .sweeps = 30, .chains = 6000});
    for (size_t k = 0; k < machine.terms.size(); ++k) {
      const double weight = machine.terms[k].weight;
      machine.terms[k].weight = weight + kNudge;
      const double above = divergence(machine, rows);
      machine.terms[k].weight = weight - kNudge;
      const double slope = (above - divergence(machine, rows)) / (2 * kNudge);
      machine.terms[k].weight = weight;
      EXPECT_NEAR(weight - exact[k].weight, slope, 2e-6) << k;
      EXPECT_NEAR(weight - annealed[k].weight, slope, 0.03) << k;
      EXPECT_NEAR(weight - persistent[k].weight, slope, 0.03) << k;
    }
  }
}

TEST(Boltzmann, TheRestrictedStepIsTheGradientToo) {
  constexpr float kNudge = 1.0F / 256;
  std::vector<UnitRow> rows = mixed_rows();
  rows.resize(3);
  Restricted machine = random_restricted(mixed_units(), 2);
  for (const Sampler sampler : {Sampler::pcd, Sampler::tempering}) {
    const auto trained = step_once(machine, rows, {.learning_rate = 1, .boltzmann = {sampler, 15, 3000}});
    const auto& stepped = dynamic_cast<const Restricted&>(*trained.machine);
    const auto check = [&](float& weight, float after) {
      const float before = weight;
      weight = before + kNudge;
      const double above = divergence(machine, rows);
      weight = before - kNudge;
      EXPECT_NEAR(before - after, (above - divergence(machine, rows)) / (2 * kNudge), 0.035);
      weight = before;
    };
    for (size_t i = 0; i < 6; ++i) {
      check(machine.visible_bias[i], stepped.visible_bias[i]);
      check(machine.hidden_bias[i % 2], stepped.hidden_bias[i % 2]);
      for (size_t j = 0; j < 2; ++j) check(*machine.weights.at(i, j), *stepped.weights.at(i, j));
    }
  }
}

void check_binary_products(size_t inputs, size_t outputs, double density, Optimizer rule) {
  constexpr size_t kRows = 21;
  Random random(inputs, "states");
  Restricted machine = random_restricted({inputs}, outputs);
  Matrix<float> states = padded_matrix(kRows, inputs);
  for (size_t row = 0; row < kRows; ++row) {
    for (float& state : states.view()[row]) state = random.uniform() < density ? 1 : 0;
  }
  Matrix<float> sums = padded_matrix(kRows, outputs);
  Matrix<float> dense = sums;
  machine.up(states.view(), sums.view());
  kernels::forward(states.view(), machine.weights, {machine.hidden_bias.data(), kRows, outputs, 0}, dense.view());
  for (size_t row = 0; row < kRows; ++row) ASSERT_TRUE(std::ranges::equal(sums.view()[row], dense.view()[row]));
  kernels::forward_busy_states(states.view(), machine.weights, machine.hidden_bias.data(), dense.view());
  for (size_t row = 0; row < kRows; ++row) {
    for (size_t j = 0; j < outputs; ++j) ASSERT_NEAR(dense(row, j), sums(row, j), 1e-4);
  }

  for (float& offset : states.view()[0]) offset = static_cast<float>(random.uniform());
  const kernels::PackedMatrix before = machine.weights;
  AlignedVector<float> velocity(before.storage().size());
  const kernels::Step step{.rule = rule, .rate = 0.1F, .l2 = 0.5F, .beta1 = 0.9F};
  for (size_t block = 0; block * kernels::kStateBlock < inputs; ++block) {
    kernels::learn_states(states.view(), sums.view(), block,
                          {&machine.weights, &machine.transposed, {velocity.data()}, nullptr, &step});
  }
  for (size_t i = 0; i < inputs; ++i) {
    for (size_t j = 0; j < outputs; ++j) {
      double gradient = 0.5 * *before.at(i, j);
      for (size_t row = 0; row < kRows; ++row) gradient += states(row, i) * sums(row, j);
      ASSERT_NEAR(*machine.weights.at(i, j), *before.at(i, j) - 0.1 * gradient, 1e-4);
      ASSERT_EQ(*machine.transposed.at(j, i), *machine.weights.at(i, j));
    }
  }
}

TEST(Boltzmann, BinaryProductsEqualDenseOnes) {
  for_each_simd_level([] {
    check_binary_products(70, 165, 0.2, Optimizer::sgd);
    check_binary_products(21, 200, 0.2, Optimizer::momentum);
    check_binary_products(70, 40, 0.9, Optimizer::sgd);
    check_binary_products(5, 3, 0.2, Optimizer::momentum);
  });
}

}  // namespace
}  // namespace spinet::testing
