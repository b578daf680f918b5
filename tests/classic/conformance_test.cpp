// What every supervised model promises. A new kind is tested here as soon as it is registered.

#include <algorithm>

#include "pipeline/pipeline.h"
#include "samples.h"

namespace spinet::testing {
namespace {

struct Contestant {
  std::string model;
  Task task;
};

std::vector<Contestant> all_contestants() {
  std::vector<Contestant> contestants;
  for (const Kind& kind : all_kinds()) {
    for (const Task task : kind.tasks) contestants.push_back({std::string(kind.name), task});
  }
  return contestants;
}

class Conformance : public ::testing::TestWithParam<Contestant> {
 protected:
  static bool has_classes() { return GetParam().task == Task::classification; }

  static TrainOptions options() {
    TrainOptions options{.columns = {.target = {has_classes() ? "y" : "z"}, .task = GetParam().task},
                         .model = GetParam().model};
    if (std::ranges::count(find_kind(options.model).options, "epochs") > 0) options.epochs = 15;
    return options;
  }

  static std::vector<double> answers(const Model& model, const Table& table) {
    const Predictions predictions = model.predict(table);
    if (!has_classes()) return predictions.values;
    return {predictions.probabilities.begin(), predictions.probabilities.end()};
  }

  static double skill(const Model& model, const Table& table) {
    return model.evaluate(table).figures.at(has_classes() ? "accuracy" : "r2");
  }

  const Table data = mixed_table(300);
  const Table fresh = mixed_table(200, 2);
};

TEST_P(Conformance, LearnsAndSurvivesSavingBitForBit) {
  const Model model = train(data, options());
  EXPECT_GT(skill(model, fresh), 0.85);
  const Model loaded = Model::from_bytes(std::string_view("." + model.to_bytes()).substr(1));  // not aligned
  EXPECT_EQ(loaded.to_bytes(), model.to_bytes());
  EXPECT_EQ(answers(loaded, fresh), answers(model, fresh));
}

TEST_P(Conformance, DoesNotDependOnTheThreadCount) {
  const Table large = mixed_table(1500);
  TrainOptions brief = options();
  if (brief.epochs) brief.epochs = 2;
  const Model one = train(large, brief, {.threads = 1});
  EXPECT_EQ(train(large, brief, {.threads = 2}).to_bytes(), one.to_bytes());
  EXPECT_EQ(one.predict(large, {.threads = 1}).probabilities, one.predict(large, {.threads = 2}).probabilities);
}

TEST_P(Conformance, AnswersEachRowAloneAndInAnyOrder) {
  const Model model = train(data, options());
  const std::vector<double> all = answers(model, fresh);
  const size_t width = all.size() / fresh.rows();
  std::vector<std::uint32_t> order = all_rows(fresh);
  Random(1, "order").shuffle(std::span(order));
  const std::vector<double> shuffled = answers(model, take_rows(fresh, order));
  for (size_t i = 0; i < all.size(); ++i) ASSERT_EQ(shuffled[i], all[order[i / width] * width + i % width]);
  for (const std::uint32_t row : row_range(0, 12)) {
    EXPECT_EQ(answers(model, take_rows(fresh, std::array{row})),
              std::vector(all.begin() + row * width, all.begin() + (row + 1) * width));
  }
}

TEST_P(Conformance, LearnsFromRowsSortedByTheTarget) {
  std::vector<std::uint32_t> order = all_rows(data);
  std::ranges::sort(
      order, {}, [&](size_t row) { return has_classes() ? data.columns[0].codes[row] : data.columns[1].numbers[row]; });
  EXPECT_NEAR(skill(train(take_rows(data, order), options()), fresh), skill(train(data, options()), fresh), 0.05);
}

TEST_P(Conformance, LearnsFromOneColumnOfAnyKind) {
  for (size_t column = 2; column < data.columns.size(); ++column) {
    const Model model = train({{data.columns[has_classes() ? 0 : 1], data.columns[column]}}, options());
    EXPECT_GT(skill(model, data), has_classes() ? 0.4 : 0.02) << data.columns[column].name;
  }
}

TEST_P(Conformance, TrainsOnTwoRows) {
  const Table two{{text("y", {"a", "b"}), numbers("z", {1, 2}), numbers("x", {3, 5})}};
  EXPECT_THAT(answers(train(two, options()), two),
              ::testing::Each(::testing::Truly([](double x) { return std::isfinite(x); })));
}

TEST_P(Conformance, IgnoresRowsOfWeightZero) {
  Table padded = take_rows(data, cells_from(400, [](size_t i) { return static_cast<std::uint32_t>(i % 300); }));
  padded.columns.push_back(numbers("w", cells_from(400, [](size_t row) { return row < 300 ? 1.0 : 0.0; })));
  TrainOptions weighted = options();
  weighted.columns.weight = "w";
  const std::vector<double> expected = answers(train(padded, weighted), fresh);
  for (size_t row = 300; row < 400; ++row) {
    padded.columns[0].codes[row] = 0;
    padded.columns[1].numbers[row] = padded.columns[2].numbers[row] = 1e6;
  }
  EXPECT_EQ(answers(train(padded, weighted), fresh), expected);
}

TEST_P(Conformance, FollowsTheHeavierRows) {
  // Each x comes with both answers; only the weights tell which holds.
  const auto column = [](const auto& cell) { return cells_from(400, cell); };
  const auto heavy = column([](size_t i) { return i / 2 % 2 == 0 ? 9.0 : 1.0; });
  const auto answer = column([](size_t i) { return (i + i / 2) % 2 * 1.0; });
  const Table table{{numbers(has_classes() ? "y" : "z", answer),
                     numbers("x", column([](size_t i) { return i % 2 * 4.0 - 2; })), numbers("w", heavy)}};
  TrainOptions weighted = options();
  weighted.columns.weight = "w";
  const std::vector<double> result = answers(train(table, weighted), {{numbers("x", {-2, 2})}});
  EXPECT_LT(result[has_classes() ? 1 : 0], 0.5);
  EXPECT_GT(result.back(), 0.5);
}

INSTANTIATE_TEST_SUITE_P(EveryModel, Conformance, ::testing::ValuesIn(all_contestants()), [](const auto& info) {
  return fmt::format("{}_{}", info.param.model, name_of(info.param.task));
});

}  // namespace
}  // namespace spinet::testing
