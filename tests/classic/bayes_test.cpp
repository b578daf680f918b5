#include <numbers>

#include "kernels/likelihood.h"
#include "models/bayes/choose.h"
#include "models/bayes/classifier.h"
#include "samples.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

TrainOptions bayes_options(BayesOptions given = {}) {
  return {.columns = {.target = {"y"}}, .model = "bayes", .bayes = std::move(given)};
}

/// Small counts with gaps, as floats and as sparse rows.
struct CountSample {
  static constexpr size_t kClasses = 7;
  Matrix<float> dense;
  SparseMatrix sparse;
  std::vector<std::int32_t> classes;
  std::vector<float> weights;

  CountSample(size_t rows, size_t cols) : dense(rows, cols), sparse{.cols = cols} {
    Random random(3, "counts");
    for (size_t r = 0; r < rows; ++r) {
      classes.push_back(static_cast<std::int32_t>(r % kClasses));
      weights.push_back(0.5F + random.below(4));
      for (size_t c = 0; c < cols; ++c) {
        dense(r, c) = random.below(40) == 0 ? NAN : random.below(3 + (r % kClasses + c) % 3);
        if (dense(r, c) != 0) sparse.add(c, dense(r, c));
      }
      sparse.end_row();
    }
  }

  /// The weighted sum of `f(x)` over the present values of a column in a class, or in all the others.
  template <class F>
  double sum(size_t col, size_t label, const F& f, bool others = false) const {
    double total = 0;
    for (size_t r = 0; r < dense.rows(); ++r) {
      if ((r % kClasses == label) != others && !std::isnan(dense(r, col))) total += weights[r] * f(dense(r, col));
    }
    return total;
  }

  /// Straight from the definitions, with a smoothing of 1.
  double log_likelihood(Distribution distribution, size_t row, size_t label) const {
    const auto itself = [](double x) { return x; };
    const bool others = distribution == Distribution::complement;
    double all_counts = 0;
    for (size_t c = 0; c < dense.cols(); ++c) all_counts += sum(c, label, itself, others) + 1;
    double total = 0;
    for (size_t c = 0; c < dense.cols(); ++c) {
      const double x = dense(row, c);
      if (std::isnan(x)) continue;
      const double n = sum(c, label, [](double /*value*/) { return 1; });
      if (distribution == Distribution::gaussian) {
        const double mean = sum(c, label, itself) / n;
        const double variance = sum(c, label, [&](double v) { return (v - mean) * (v - mean); }) / n;
        total -= std::log(2 * std::numbers::pi * variance) / 2 + (x - mean) * (x - mean) / (2 * variance);
      } else if (distribution == Distribution::bernoulli) {
        total += std::log((sum(c, label, [&](double v) { return (v > 0) == (x > 0); }) + 1) / (n + 2));
      } else if (distribution == Distribution::categorical || distribution == Distribution::binned) {
        total += std::log((sum(c, label, [&](double v) { return v == x; }) + 1) / (n + 5));
      } else {
        total += (others ? -x : x) * std::log((sum(c, label, itself, others) + 1) / all_counts);
      }
    }
    return total;
  }
};

TEST(Bayes, FollowsTheDefinitionsOnEveryInstructionSet) {
  const CountSample sample(210, 11);
  const std::vector<std::uint32_t> rows = row_range(0, 210);
  const auto draw = [&](size_t /*count*/) { return bayes::Sample{rows, std::vector<size_t>(rows.size(), 1)}; };
  for (size_t d = 0; d < names_of(Distribution{}).size(); ++d) {
    const auto distribution = static_cast<Distribution>(d);
    Matrix<double> expected(9, CountSample::kClasses);
    for (size_t i = 0; i < 9 * expected.cols(); ++i)
      expected.row(0)[i] = sample.log_likelihood(distribution, i / 7, i % 7);
    for (const bayes::Input& input : {bayes::Input{sample.dense.view()}, bayes::Input{sample.sparse.view()}}) {
      for_each_simd_level([&] {
        const bayes::Batch batch{{&input, 1}, rows, sample.classes, sample.weights};
        bayes::Statistics statistics(
            bayes::choose_terms(batch, 7, {.distributions = {distribution}, .bins = 5}, 1, draw), 7);
        statistics.add(batch);
        const bayes::Classifier classifier(statistics, {});
        Matrix<double> scores = kernels::padded_doubles(9, 7);
        classifier.log_joint(batch.inputs, batch.rows.first(9), scores.view());
        for (size_t i = 0; i < 9 * 7; ++i) {
          ASSERT_NEAR(scores(i / 7, i % 7) - classifier.log_priors()[i % 7], expected(i / 7, i % 7), 1e-9)
              << name_of(distribution);
        }
      });
    }
  }
}

TEST(Bayes, SumsMergeAndKeepTheirPrecisionFarFromZero) {
  constexpr std::uint32_t kRows = 300'000;  // enough for several parts
  Random random(1, "merge");
  const auto values = cells_from(kRows, [&](size_t /*row*/) { return 1e9 + random.normal(); });
  const std::vector<std::int32_t> classes(kRows);
  const bayes::Input input{MatrixView<const double>{values.data(), kRows, 1}};
  const auto sums_of = [&](std::uint32_t first, std::uint32_t end) {
    bayes::Statistics statistics({{.slices = {{0, 0, 1}}}}, 1);
    statistics.add({{&input, 1}, row_range(first, end), classes});
    return statistics;
  };
  bayes::Statistics merged = sums_of(0, 1000);
  merged.merge(sums_of(1000, kRows));
  const bayes::Statistics whole = sums_of(0, kRows);
  EXPECT_NEAR(whole.sums(0).squares(0, 0) / kRows, 1, 0.01);
  EXPECT_NEAR(merged.sums(0).squares(0, 0) / whole.sums(0).squares(0, 0), 1, 1e-9);
}

TEST(Bayes, SeparatesClassesWithoutVariance) {
  const Model model = train({{numbers("x", {2, 2, 4, 4}), text("y", {"a", "a", "b", "b"})}}, bayes_options());
  const Predictions answers = model.predict({{numbers("x", {2, 4, 3, 1e300})}});
  EXPECT_THAT(answers.probabilities, Pointwise(FloatNear(1e-6), std::vector<float>{1, 0, 0, 1, 0.5, 0.5, 0.5, 0.5}));
}

TEST(Bayes, IsUnmovedByTheScaleOfAColumnAndTheOrderOfRows) {
  const Table table = mixed_table(500);
  Table scaled = table;
  for (double& x : scaled.columns[2].numbers) x *= 1e-7;
  for (double& x : scaled.columns[3].numbers) x *= 1e6;
  const std::vector<float> expected = train(table, bayes_options()).predict(table).probabilities;
  EXPECT_THAT(train(scaled, bayes_options()).predict(scaled).probabilities, Pointwise(FloatNear(1e-6), expected));
  const Table reversed =
      take_rows(table, cells_from(500, [](size_t i) { return static_cast<std::uint32_t>(499 - i); }));
  EXPECT_THAT(train(reversed, bayes_options()).predict(table).probabilities, Pointwise(FloatNear(1e-6), expected));
}

TEST(Bayes, ProbabilitiesOfManyColumnsSumToOne) {
  Random random(1, "wide");
  Table table{{numbers("y", cells_from(20, [](size_t row) { return row % 2 * 1.0; }))}};
  for (int c = 0; c < 2000; ++c)
    table.columns.push_back(numbers(fmt::format("x{}", c), cells_from(20, [&](size_t) { return random.normal(); })));
  const std::vector<float> p = train(table, bayes_options()).predict(table).probabilities;
  for (size_t row = 0; row < 20; ++row) EXPECT_NEAR(p[2 * row] + p[2 * row + 1], 1, 1e-6);
}

using BayesTest = ColumnsTest;

TEST_F(BayesTest, AnUnseenValueGivesThePrior) {
  const Table table{{text("x", {"red", "blue", "blue", "blue"}), text("y", {"a", "b", "b", "b"})}};
  const Table green{{text("x", {"green"})}};
  EXPECT_NEAR(train(table, bayes_options()).predict(green, run).probabilities[0], 0.25, 1e-6);
  EXPECT_THAT(notices, HasSubstr("1 cell with a value unseen"));
  EXPECT_NEAR(train(table, bayes_options({.priors = {"uniform"}})).predict(green).probabilities[0], 0.5, 1e-6);
  EXPECT_NEAR(train(table, bayes_options({.priors = {"b=0.1"}})).predict(green).probabilities[0], 0.9, 1e-6);
  EXPECT_REFUSED(train(table, bayes_options({.priors = {"c=0.1"}})), "no class is called 'c'");
}

TEST(Bayes, ChoosesADistributionForEachColumn) {
  Table table = mixed_table(600);
  Random random(1, "peaks");
  table.columns.push_back(numbers("peaks", cells_from(600, [&](size_t row) { return row % 2 * 8 + random.normal(); })));
  const auto chosen = [&](const BayesOptions& given) {
    std::vector<std::string> names;
    for (const ColumnSummary& line : train(table, bayes_options(given)).columns()) {
      if (line.kind != "target") names.push_back(line.detail.substr(line.detail.rfind(' ') + 1));
    }
    return names;
  };
  EXPECT_THAT(chosen({}),
              ElementsAre("gaussian", "gaussian", "binned", "bernoulli", "categorical", "multinomial", "binned"));
  EXPECT_THAT(chosen({.distribution = {"z=binned", "gaussian", "note=complement"}}),
              ElementsAre("binned", "gaussian", "gaussian", "gaussian", "categorical", "complement", "gaussian"));
  EXPECT_REFUSED(chosen({.distribution = {"colour=gaussian"}}), "'colour' cannot be gaussian");
  EXPECT_REFUSED(chosen({.distribution = {"normal=multinomial"}}), "is for counts, but 'normal' holds -");
}

TEST(Bayes, RowsFedOneAtATimeEqualOneFit) {
  Table table = mixed_table(60);
  std::vector<std::uint32_t> order = all_rows(table);
  std::stable_partition(order.begin(), order.end(),
                        [&](size_t row) { return table.columns[0].levels[table.columns[0].codes[row]] != "a"; });
  table = take_rows(table, order);  // the first class comes last, as do some words
  const TrainOptions options = bayes_options({.distribution = {"gaussian"}});
  Model model = train(take_rows(table, row_range(0, 8)), options);
  ASSERT_THAT(model.labels(), ElementsAre("b", "c"));
  for (const std::uint32_t row : row_range(8, 60))
    model = Model::from_bytes(train(take_rows(table, std::array{row}), {.resume = &model}).to_bytes());
  EXPECT_EQ(model.history().rows, 60);
  const Table fresh = mixed_table(50, 2);
  EXPECT_THAT(model.predict(fresh).probabilities,
              Pointwise(FloatNear(1e-6), train(table, options).predict(fresh).probabilities));
}

TEST(Bayes, AWeightOfTwoIsARowTwice) {
  Table table = mixed_table(300);
  const Table repeated =
      take_rows(table, cells_from(400, [](size_t i) { return static_cast<std::uint32_t>(i % 300); }));
  table.columns.push_back(numbers("w", cells_from(300, [](size_t row) { return row < 100 ? 2.0 : 1.0; })));
  TrainOptions weighted = bayes_options();
  weighted.columns.weight = "w";
  EXPECT_THAT(train(table, weighted).predict(table).probabilities,
              Pointwise(FloatNear(1e-6), train(repeated, bayes_options()).predict(table).probabilities));
}

TEST(Bayes, ReasonsAddUpToTheLogOdds) {
  const Table table = mixed_table(300);
  const Model model = train(table, bayes_options({.priors = {"uniform"}}));
  const std::vector<Reasons> reasons = explain(model, table, 100);
  std::vector<float> p = model.predict(table).probabilities;
  for (size_t row = 0; row < 30; ++row) {
    std::sort(&p[3 * row], &p[3 * row + 3]);
    double sum = 0;
    for (const Reason& reason : reasons[row]) sum += reason.weight;
    EXPECT_THAT(sum, DoubleNear(std::log(p[3 * row + 2] / p[3 * row + 1]), 1e-4));
  }
}

TEST(Bayes, RefusesAStateThatDoesNotFit) {
  const Model model = train(mixed_table(300), bayes_options());
  const State good{model.tensors(), model.settings()};
  const std::vector<size_t> cols{1, 1, 1, 1, 1, 38};
  EXPECT_NO_THROW(bayes::Classifier::load(good, 3, cols));
  for (const auto& [name, tensor] : good.tensors) {
    if (name.ends_with("edges")) continue;
    State damaged = good;
    std::visit([](auto& values) { values.back() = values.back() + 1000; }, damaged.tensors[name].values);
    if (auto* doubles = std::get_if<std::vector<double>>(&damaged.tensors[name].values)) doubles->back() = NAN;
    EXPECT_THROW(bayes::Classifier::load(damaged, 3, cols), InputError) << name;
  }
}

}  // namespace
}  // namespace spinet::testing
