#include "data/target.h"

#include <algorithm>
#include <set>

#include "data/levels.h"
#include "data/split.h"
#include "tables.h"

namespace spinet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class TargetTest : public ColumnsTest {
 protected:
  static TargetSpec target_of(const Column& column, std::optional<Task> task = {}) {
    return infer_target({{column}}, {.target = {column.name}, .task = task});
  }

  TargetValues values_of(const TargetSpec& target, const Table& table, const std::string& weight = "") {
    return spinet::bind(target, table, weight, run);
  }

  std::vector<Split> splits_of(const Table& table, const ColumnOptions& options, size_t count, double fraction) {
    return make_splits(table, values_of(target_of(table.columns[0]), table), options, count, fraction, 1);
  }
};

TEST_F(TargetTest, InfersTheTask) {
  EXPECT_THAT(target_of(numbers("y", {10, 9, -1, 10, 9, -1})).labels, ElementsAre("-1", "9", "10"));
  EXPECT_THAT(target_of(text("y", {"+1", "-1", "1.0", "NA"})).labels, ElementsAre("-1", "+1"));
  EXPECT_THAT(target_of(text("y", {"NA", "EU", ""})).labels, ElementsAre("EU", "NA"));
  EXPECT_EQ(target_of(numbers("y", {0.5, 1.5, 2.5, 0.5, 1.5, 2.5})).task, Task::regression);
  EXPECT_EQ(target_of(numbers("y", {10, 20, 30, 40})).task, Task::regression);
  const auto ages = cells_from(500, [](size_t i) { return i % 50 * 1.0; });
  EXPECT_EQ(target_of(numbers("age", ages)).task, Task::regression);
  EXPECT_EQ(target_of(numbers("label", ages)).outputs(), 50);
  EXPECT_EQ(target_of(numbers("age", ages), Task::classification).outputs(), 50);
  EXPECT_THAT(summarize(target_of(numbers("age", ages)))[0].detail, HasSubstr("regression (inferred"));
}

TEST_F(TargetTest, RefusesWhatCannotBeLearnt) {
  EXPECT_REFUSED(target_of(text("y", {"a", "a", ""})), "only one class, 'a'");
  EXPECT_REFUSED(target_of(text("y", {"1.5", "2", "3", "12 kg", "7"})), "row 4");
  EXPECT_REFUSED(infer_target({{numbers("x", {1, 2})}}, {}), "--target");
  EXPECT_REFUSED(infer_target({{numbers("label", {1, 2}), text("x", {"a"})}}, {}), "its column 'x' has 1");
}

TEST_F(TargetTest, SkipsAndCountsRowsWithoutATarget) {
  const Table table{{text("y", {"b", "", "a"}), numbers("w", {2, kNoNumber, 0}), numbers("bad", {1, 1, -1})}};
  const TargetSpec target = target_of(table.columns[0]);
  const TargetValues values = values_of(target, table, "w");
  EXPECT_THAT(values.rows, ElementsAre(0, 2));
  EXPECT_EQ(values.classes[0], 1);
  EXPECT_EQ(values.weights[0], 2);
  EXPECT_THAT(notices, HasSubstr("skipped 1 row"));
  EXPECT_REFUSED(values_of(target, table, "bad"), "row 3");
  EXPECT_THAT(values_of(infer_target(table, {.target = {"bad", "w"}}), table).rows, ElementsAre(0, 2));
}

TEST_F(TargetTest, MatchesTestLabelsOrSaysWhyNot) {
  const TargetSpec income = target_of(text("y", {"<=50K", ">50K"}));
  EXPECT_THAT(values_of(income, {{text("y", {">50K.", "<=50K."})}}).classes, ElementsAre(1, 0));
  EXPECT_THAT(notices, HasSubstr("'<=50K.' is taken as the model's '<=50K'"));
  EXPECT_REFUSED(values_of(income, {{text("y", {">50K", ">50k"})}}), "'>50k' is new, yet nearly the model's '>50K'");
  EXPECT_REFUSED(values_of(income, {{numbers("y", {0, 1})}}), "it has '0', '1', and the model knows '<=50K', '>50K'");
  EXPECT_THAT(values_of(income, {{text("y", {">50K", "none"})}}).classes, ElementsAre(1, TargetValues::kNewClass));
  EXPECT_THAT(notices, HasSubstr("1 row with a label that training never saw"));
  EXPECT_THAT(values_of(target_of(numbers("y", {1, 2})), {{text("y", {"2.0", "1"})}}).classes, ElementsAre(1, 0));
}

TEST_F(TargetTest, FoldsAreDisjointStratifiedAndKeepALoneRowInTraining) {
  const Table table{{numbers("y", cells_from(101, [](size_t i) { return i < 80 ? 0.0 : (i < 100 ? 1.0 : 2.0); }))}};
  std::set<std::uint32_t> held;
  for (const Split& split : splits_of(table, {}, 5, 0.2)) {
    EXPECT_EQ(split.validation.size(), 20);
    EXPECT_EQ(std::ranges::count_if(split.validation, [](std::uint32_t row) { return row >= 80; }), 4);
    EXPECT_EQ(split.train.size(), 81);
    EXPECT_EQ(split.train.back(), 100);
    held.insert(split.validation.begin(), split.validation.end());
  }
  EXPECT_EQ(held.size(), 100);
  EXPECT_EQ(splits_of(table, {}, 1, 0.1)[0].validation.size(), 10);
  EXPECT_THAT(splits_of({{text("y", {"a", "b"})}}, {}, 1, 0.5)[0].train, ElementsAre(0, 1));
}

TEST_F(TargetTest, SplitsDoNotDependOnTheSpellingOfLabels) {
  const Column words = text("y", cells_from(60, [](size_t i) { return std::string(i % 3 ? "cat" : "dog"); }));
  const Column digits = numbers("y", cells_from(60, [](size_t i) { return i % 3 ? 1.0 : 0.0; }));
  EXPECT_EQ(splits_of({{words}}, {}, 1, 0.2)[0].validation, splits_of({{digits}}, {}, 1, 0.2)[0].validation);
}

TEST_F(TargetTest, KeepsGroupsTogetherAndHoldsOutTheLatest) {
  const Table table{{numbers("y", cells_from(100, [](size_t i) { return i * 0.5; })),
                     numbers("group", cells_from(100, [](size_t i) { return i % 20 * 1.0; })),
                     text("day", cells_from(100, [](size_t i) { return std::to_string(25 - i / 4) + "/01/2020"; }))}};
  for (const Split& split : splits_of(table, {.split_by = "group"}, 4, 0.25)) {
    std::set<std::uint32_t> groups;
    for (const std::uint32_t row : split.validation) groups.insert(row % 20);
    EXPECT_EQ(groups.size(), 5);
    EXPECT_EQ(split.validation.size(), 25);
  }
  EXPECT_THAT(splits_of(table, {.order_by = "day"}, 1, 0.1)[0].validation, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

}  // namespace
}  // namespace spinet::testing
