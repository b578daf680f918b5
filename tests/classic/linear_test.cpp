#include "kernels/online.h"
#include "samples.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using LinearTest = ColumnsTest;

TrainOptions linear_options(std::string model) { return {.columns = {.target = {"y"}}, .model = std::move(model)}; }

Table gate(const std::vector<double>& outputs) {
  return {{numbers("a", {0, 0, 1, 1}), numbers("b", {0, 1, 0, 1}), numbers("y", outputs)}};
}

/// y = 85 + 0.04 (x - 1000) - 2 u, with noise.
Table noisy_line(double noise) {
  Random random(1, "line");
  const auto x = cells_from(400, [&](size_t /*row*/) { return 1000 + 100 * random.uniform(); });
  const auto u = cells_from(400, [&](size_t row) { return x[row] / 50 + random.normal(); });
  const auto y =
      cells_from(400, [&](size_t row) { return 85 + 0.04 * (x[row] - 1000) - 2 * u[row] + noise * random.normal(); });
  return {{numbers("x", x), numbers("u", u), numbers("y", y)}};
}

TEST(OnlineKernels, MatchPlainLoopsOnEveryInstructionSet) {
  Random random(1, "online");
  for (const size_t units : {1, 2, 4, 9, 13}) {
    Matrix<float> weights = padded_matrix(units, 75);
    AlignedVector<float> x(padded(75));
    for (size_t c = 0; c < 75; ++c) x[c] = random.normal();
    for (size_t i = 0; i < units * 75; ++i) weights(i / 75, i % 75) = random.normal();
    for_each_simd_level([&] {
      Matrix<float> stepped = weights;
      const auto steps = cells_from(units, [](size_t u) { return u % 3 * 0.5F; });
      kernels::add_outer_product(stepped.view(), x.data(), steps.data());
      std::vector<float> sums(units, 1);
      kernels::add_dot_products(stepped.view(), x.data(), sums.data());
      for (size_t u = 0; u < units; ++u) {
        double expected = 1;
        for (size_t c = 0; c < 75; ++c) expected += (weights(u, c) + double{steps[u]} * x[c]) * x[c];
        EXPECT_NEAR(sums[u], expected, 1e-4);
      }
    });
  }
}

TEST_F(LinearTest, ThePerceptronConvergesWithinNovikoffsBound) {
  // Bits reach the perceptron unscaled, so the radius and the margin are known: a majority of 9 among 12 inputs.
  Random random(1, "majority");
  Table table;
  std::vector<double> votes(500);
  for (int c = 0; c < 12; ++c) {
    const auto bits = cells_from(500, [&](size_t /*row*/) { return 1.0 * random.below(2); });
    for (size_t row = 0; row < 500 && c < 9; ++row) votes[row] += bits[row];
    table.columns.push_back(numbers(fmt::format("x{}", c), bits));
  }
  table.columns.push_back(numbers("y", cells_from(500, [&](size_t row) { return votes[row] > 4.5 ? 1.0 : 0.0; })));
  const double radius_squared = 12 + 1;
  const double margin_squared = 0.5 * 0.5 / (9 + 4.5 * 4.5);
  for (const PerceptronForm form : {PerceptronForm::averaged, PerceptronForm::pocket, PerceptronForm::plain}) {
    TrainOptions options = linear_options("perceptron");
    options.form = form;
    const Model model = train(table, options, run);
    EXPECT_EQ(model.settings().at("converged"), "yes");
    EXPECT_LE(std::stod(model.settings().at("updates")), radius_squared / margin_squared);
    EXPECT_EQ(model.evaluate(table).figures.at("accuracy"), 1);
  }
  EXPECT_THAT(notices, HasSubstr("converged"));
}

TEST_F(LinearTest, ThePerceptronSaysThatXorIsNotSeparated) {
  EXPECT_THAT(train(gate({1, 1, 1, 0}), linear_options("perceptron")).predict(gate({0, 0, 0, 0})).classes,
              ElementsAre(1, 1, 1, 0));
  const Table exclusive = gate({0, 1, 1, 0});
  TrainOptions options = linear_options("perceptron");
  options.form = PerceptronForm::pocket;
  const Model model = train(exclusive, options, run);
  EXPECT_EQ(model.settings().at("converged"), "no");
  EXPECT_THAT(notices, HasSubstr("not separated"));
  EXPECT_GE(model.evaluate(exclusive).figures.at("accuracy"), 0.5);
  EXPECT_REFUSED(train(noisy_line(1), options), "--model delta");
}

TEST_F(LinearTest, TheDeltaRuleApproachesLeastSquares) {
  const Table table = noisy_line(1);
  const auto covariance = [&](size_t a, size_t b) {
    double products = 0, sum_a = 0, sum_b = 0;
    for (size_t row = 0; row < 400; ++row) {
      const double p = table.columns[a].numbers[row], q = table.columns[b].numbers[row];
      products += p * q, sum_a += p, sum_b += q;
    }
    return products - sum_a * sum_b / 400;
  };
  const double determinant = covariance(0, 0) * covariance(1, 1) - std::pow(covariance(0, 1), 2);
  const WeightTable weights = weights_of(train(table, linear_options("delta")));
  ASSERT_THAT(weights.features, ElementsAre("(bias)", "x", "u"));
  EXPECT_NEAR(weights.values[1],
              (covariance(1, 1) * covariance(0, 2) - covariance(0, 1) * covariance(1, 2)) / determinant, 2e-4);
  EXPECT_NEAR(weights.values[2],
              (covariance(0, 0) * covariance(1, 2) - covariance(0, 1) * covariance(0, 2)) / determinant, 5e-3);
  EXPECT_NEAR(weights_of(train(noisy_line(0), linear_options("delta"))).values[0], 45, 1e-3);
}

TEST_F(LinearTest, TheDeltaRuleTakesTheTextbookStep) {
  // From zero weights, one epoch at a tiny rate is rate * sum (d - o) x, with o = 0 or sigmoid(0).
  for (const Activation activation : {Activation::identity, Activation::sigmoid}) {
    TrainOptions options = linear_options("delta");
    options.recipe = Recipe::plain, options.activation = activation, options.init = "uniform:1e-20";
    options.learning_rate = 1e-5, options.epochs = 1;
    const Model model = train(gate({0, 0, 1, 1}), options);
    const double o = activation == Activation::sigmoid ? 0.5 : 0;
    const auto weights = std::get<std::vector<float>>(model.tensors().at("weight").values);
    EXPECT_NEAR(weights[0] / 1e-5, 2 * (1 - o), 1e-3);
    EXPECT_NEAR(weights[1] / 1e-5, 1 - 2 * o, 1e-3);
    EXPECT_NEAR(model.history().epochs[0].training.at("total_error"), 2 * o * o + 2 * (1 - o) * (1 - o), 1e-3);
  }
}

TEST_F(LinearTest, TheDeltaRuleStopsAtTheTargetErrorOrSaysSo) {
  TrainOptions options = linear_options("delta");
  options.target_error = 0.05;
  const std::vector<Epoch> epochs = train(gate({0, 0, 0, 1}), options, run).history().epochs;
  EXPECT_LT(epochs.back().training.at("total_error"), 0.05);
  EXPECT_GE(epochs.end()[-2].training.at("total_error"), 0.05);
  EXPECT_THAT(notices, HasSubstr("reached the target error"));
  options.epochs = 20;
  EXPECT_EQ(train(noisy_line(1), options, run).settings().at("converged"), "no");
  EXPECT_THAT(notices, HasSubstr("was not reached"));
  options.learning_rate = 10;
  EXPECT_REFUSED(train(noisy_line(1), options), "diverged in epoch 1");
}

TEST_F(LinearTest, TheDeltaRuleLearnsWithEveryLossAndSchedule) {
  const Table table = mixed_table(300);
  for (size_t i = 0; i < names_of(Loss{}).size(); ++i) {
    TrainOptions options = linear_options("delta");
    options.loss = static_cast<Loss>(i), options.epochs = 30;
    options.schedule = static_cast<Schedule>(i % names_of(Schedule{}).size());
    EXPECT_GT(train(table, options).evaluate(table).figures.at("accuracy"), 0.85) << name_of(*options.loss);
  }
}

TEST(ThresholdNetwork, IsOffAtItsThresholdAndChecksItsShape) {
  const ThresholdNetwork exclusive_or({{{{1, 1}, 0}, {{1, 1}, -1}}, {{{1, -1}, 0}}});
  const std::vector<double> rows{0, 0, 0, 1, 1, 0, 1, 1};
  EXPECT_THAT(exclusive_or.run(MatrixView<const double>{rows.data(), 4, 2}), ElementsAre(0, 1, 1, 0));
  EXPECT_REFUSED(exclusive_or.run(rows), "takes 2 inputs");
  std::vector<ThresholdNetwork::Layer> layers = exclusive_or.layers();
  layers[1][0].weights.push_back(1);
  EXPECT_REFUSED(ThresholdNetwork{layers}, "unit 1 of layer 2 has 3 weights");
}

}  // namespace
}  // namespace spinet::testing
