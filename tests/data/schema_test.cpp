#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "data/dates.h"
#include "data/levels.h"
#include "data/words.h"
#include "tables.h"

namespace spinet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;
using SchemaTest = ColumnsTest;

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

std::vector<std::string> input_names(const Schema& schema) {
  return cells_from(schema.inputs.size(), [&](size_t i) { return schema.inputs[i].name; });
}

TEST_F(SchemaTest, RecognisesEachKind) {
  const Table table{{numbers("size", {1.5, kNoNumber, 80}), numbers("flag", {0, 1, 1}),
                     text("paid", {"Yes", "FALSE", "n/a"}), text("region", {"NA", "EU", ""}),
                     text("day", {"1970-01-02", "?", "3 Jan 1970 12:00"}), text("count", {"NA", " 8", "80"})}};
  const Schema schema = infer(table);
  using enum ColumnKind;
  EXPECT_THAT(cells_from(6, [&](size_t i) { return schema.inputs[i].kind; }),
              ElementsAre(number, boolean, boolean, category, date, number));
  EXPECT_EQ(schema.summary[0].detail, "1.5 to 80, 1 missing");
  const Frame frame = bind(schema, table, run);
  EXPECT_EQ(frame.columns[0].numbers.data(), table.columns[0].numbers.data());
  EXPECT_THAT(copy_of(frame.columns[2].numbers), ElementsAre(1, 0, IsNan()));
  EXPECT_THAT(frame.columns[3].codes, ElementsAre(1, 0, FrameColumn::kMissing));
  EXPECT_THAT(copy_of(frame.columns[4].numbers), ElementsAre(1, IsNan(), 2.5));
  EXPECT_THAT(copy_of(frame.columns[5].numbers), ElementsAre(IsNan(), 8, 80));
  EXPECT_EQ(notices, "");
}

TEST_F(SchemaTest, LeavesOutConstantsButNotTinyVariation) {
  const Table table{{numbers("same", std::vector(1000, 14.62)),
                     numbers("tiny", cells_from(1000, [](size_t i) { return 1e-12 * (1 + i % 2); })),
                     numbers("gaps", cells_from(1000, [](size_t i) { return i % 2 ? 1 : kNoNumber; })),
                     text("empty", std::vector<std::string>(1000))}};
  EXPECT_THAT(input_names(infer(table)), ElementsAre("tiny", "gaps"));
  EXPECT_EQ(infer_schema(table, all_rows(table), {}, {}, {.keep_constant = true}, run).inputs.size(), 4);
}

TEST_F(SchemaTest, UniqueIntegersAreAnIdOnlyByNameAndNeverAlone) {
  const auto serial = cells_from(30, [](size_t i) { return 1000.0 + i; });
  const auto hashes = cells_from(30, [](size_t i) { return fmt::format("x{:x}-{:x}", i * 7919, i * 104729); });
  const Table table{{numbers("PassengerId", serial), numbers("paid", serial), numbers("price_index", serial),
                     numbers("Unnamed: 0", serial), text("hash", hashes)}};
  EXPECT_THAT(input_names(infer(table)), ElementsAre("paid", "price_index"));
  EXPECT_THAT(notices, HasSubstr("'PassengerId', 'Unnamed: 0', 'hash'"));
  EXPECT_EQ(infer(table, {.numbers = {"passengerid"}}).inputs[0].name, "PassengerId");
  EXPECT_THAT(input_names(infer({{numbers("id", serial), numbers("same", std::vector(30, 2.0))}})), ElementsAre("id"));
}

TEST_F(SchemaTest, WarnsOfLeakage) {
  const auto bits = cells_from(40, [](size_t i) { return i % 2 * 1.0; });
  const auto words = cells_from(40, [](size_t i) { return std::string(i % 2 ? "sick" : "well"); });
  const auto other = cells_from(40, [](size_t i) { return i / 2 % 2 * 1.0; });
  infer({{numbers("copy", bits), text("renamed", words), numbers("other", other), numbers("y", bits)}},
        {.target = {"y"}});
  EXPECT_THAT(notices, AllOf(HasSubstr("'copy' repeats"), HasSubstr("'renamed' repeats"), Not(HasSubstr("other"))));
}

TEST_F(SchemaTest, NearlyNumericColumnsAreNeverCategoriesInSilence) {
  auto cells = cells_from(100, [](size_t i) { return std::to_string(i); });
  cells[41] = "12 kg";
  const Table table{{text("weight", cells)}};
  EXPECT_REFUSED(infer(table), "row 42: column 'weight' mostly holds numbers, but this cell is '12 kg'");
  EXPECT_THAT(bind(infer(table, {.numbers = {"weight"}}), table, run).columns[0].numbers[41], IsNan());

  std::fill_n(cells.begin() + 41, 10, "unknown");
  EXPECT_EQ(infer({{text("weight", cells)}}).inputs[0].kind, ColumnKind::number);
  EXPECT_THAT(notices, HasSubstr("'unknown', one of 10"));
  const auto children = cells_from(100, [](size_t i) { return i % 4 == 3 ? "3+" : std::to_string(i % 4); });
  EXPECT_EQ(infer({{text("children", children)}}).inputs[0].kind, ColumnKind::category);
  EXPECT_THAT(notices, HasSubstr("'3+'"));
}

TEST_F(SchemaTest, BoundsCategoriesAndFitsOnTheGivenRowsAlone) {
  const Table table{{text("c", {"b", "b ", "a", "a", "A", "late"})}};
  const std::vector<std::uint32_t> rows{0, 1, 2, 3, 4};
  EXPECT_THAT(infer_schema(table, rows, {}, {}, {}, run).inputs[0].categories, ElementsAre("A", "a", "b"));
  EXPECT_THAT(notices, HasSubstr("'A' and 'a' differ only in letter case"));
  EXPECT_THAT(bind(infer(table, {.max_categories = 2}), table, run).columns[0].codes,
              ElementsAre(1, 1, 0, 0, FrameColumn::kUnseen, FrameColumn::kUnseen));
  const Table many{{text("c", cells_from(7500, [](size_t i) { return fmt::format("v{}", i % 3000); }))}};
  EXPECT_EQ(infer(many).inputs[0].categories.size(), 1500);  // those in three rows
  EXPECT_EQ(infer(many, {.max_categories = 1000}).inputs[0].categories.size(), 1000);
}

TEST_F(SchemaTest, DoesNotCallAPooledValueUnseen) {
  const Table table{{text("c", {"B", "a", "a", "b", "b", "c"})}};
  bind(infer(table, {.max_categories = 2}), table, run);
  EXPECT_THAT(notices, HasSubstr("2 cells with a value rare or unseen in training, such as 'B' (training had 'b')"));
}

TEST_F(SchemaTest, KeepsTheCurrencyOfAmountsGivenAsText) {
  const Schema schema = infer({{text("x", {"1", "$2.50", "$4"})}});
  EXPECT_THAT(copy_of(bind(schema, {{text("x", {"$3", "5"})}}, run).columns[0].numbers), ElementsAre(3, 5));
  EXPECT_REFUSED(bind(schema, {{text("x", {"3 €"})}}, run), "in '€', but the model was trained on '$'");
}

TEST_F(SchemaTest, BindsByNameAndConvertsEitherWay) {
  const Schema schema = infer({{numbers("x1", {1, 5}), text("x2", {"1", "red"})}}, {.categories = {"x2"}});
  const Table other{
      {numbers("X2 ", {1.0, 7, kNoNumber}), text("x1", {"2.5", "?", "inf"}), numbers("extra", {0, 0, 0})}};
  const Frame frame = bind(schema, other, run);
  EXPECT_THAT(copy_of(frame.columns[0].numbers), ElementsAre(2.5, IsNan(), IsNan()));
  EXPECT_THAT(frame.columns[1].codes, ElementsAre(0, FrameColumn::kUnseen, FrameColumn::kMissing));
  EXPECT_THAT(notices, HasSubstr("'x2' has 1 cell with a value unseen in training, such as '7'"));
  EXPECT_EQ(bind(schema, {{numbers("x1", {1}), text("x2", {"1.0"})}}, run).columns[1].codes[0], 0);
  EXPECT_REFUSED(bind(schema, {{numbers("x1", {1})}}, run), "lacks the column 'x2'");
  EXPECT_REFUSED(bind(schema, {{text("x1", {"tall"}), text("x2", {"red"})}}, run), "row 1: column 'x1' holds numbers");
  EXPECT_REFUSED(bind(infer({{numbers("a", {1, 2}), numbers("A", {3, 4})}}), {{numbers("a", {1})}}, run), "column 'A'");
}

TEST_F(SchemaTest, FitsBlocksToTheModel) {
  const std::vector<float> values(12, 1);
  const auto block = [&](size_t cols, std::vector<size_t> shape) {
    return Table{.block = {MatrixView<const float>{values.data(), 1, cols}, std::move(shape)}};
  };
  const Schema schema = infer(block(6, {2, 3}));
  EXPECT_REFUSED(bind(schema, block(4, {}), run), "takes 6 numbers a row, but the table has 4");
  EXPECT_REFUSED(bind(schema, block(6, {3, 2}), run), "images of 2 x 3");
  SparseMatrix sparse{.cols = 10};
  sparse.add(1, 1), sparse.add(9, 1), sparse.end_row();
  const Frame frame = bind(schema, {.block = {sparse.view()}}, run);
  EXPECT_EQ(frame.block.cols(), 6);
  EXPECT_EQ(std::get<SparseView>(frame.block.values).offsets[1], 1);
  EXPECT_THAT(notices, HasSubstr("ignored 1 value"));
  const Frame dense = bind(infer(block(2, {})), {{numbers("1", {3}), numbers("2", {4})}}, run);
  EXPECT_EQ(std::get<MatrixView<const float>>(dense.block.values)(0, 1), 4);
}

TEST(Dates, ReadsTheCommonSpellings) {
  constexpr double kDay = 19813;  // Python: (date(2024, 3, 31) - date(1970, 1, 1)).days
  for (const char* cell : {"2024-03-31", "2024/3/31", "20240331", "31 Mar 2024", "31-MAR-24", "31Mar2024", "31.03.2024",
                           "March 31st, 2024", "Sun, 31 Mar 2024 00:00:00 GMT", "31/3/24", "2024-03-31T02:00+02:00",
                           "31/03/2024 12:00 AM", "2024-03-30 19:00:00.000 -0500"}) {
    EXPECT_EQ(parse_date(cell, DateOrder::dmy), kDay) << cell;
  }
  EXPECT_EQ(parse_date("3/31/24 6:00 pm", DateOrder::mdy), kDay + 0.75);
  EXPECT_EQ(parse_date("Mar 2024", {}), kDay - 30);
  EXPECT_EQ(spell_date(kDay + 0.75), "2024-03-31");
  for (const char* cell :
       {"", "2023-02-29", "1.2.10", "10.0.0.1", "May", "12:30", "2024.03", "2024-03-31 25:00", "10-14"}) {
    EXPECT_FALSE(could_be_date(cell)) << cell;
  }
}

TEST_F(SchemaTest, SettlesTheDateOrderOnceOrAsks) {
  const Table open{{text("day", {"01/02/1970", "03/02/1970"})}};
  EXPECT_REFUSED(infer(open), "--date-order");
  EXPECT_EQ(bind(infer(open, {.date_order = DateOrder::dmy}), open, run).columns[0].numbers[0], 31);
  const Schema american = infer({{text("day", {"01/02/1970", "12/31/1970"})}});
  EXPECT_EQ(bind(american, open, run).columns[0].numbers[0], 1);
  EXPECT_REFUSED(bind(american, {{text("day", {"31/12/1970"})}}, run), "mdy order");
  const Table packed{{numbers("day", {19700102, 19700201})}};
  EXPECT_EQ(bind(infer(packed, {.dates = {"day"}}), packed, run).columns[0].numbers[1], 31);
}

TEST(Words, AreFoldedInAnyScript) {
  const Column column = text(
      "t", {"The THE, the a I'm x_1 internationalisation internationalisations", "Straße—STRASSE “Привет” 好吃😀", ""});
  const std::vector<std::uint32_t> counts{1, 1};
  const auto vocabulary = learn_words(column, counts, {.max_words = 100}).vocabulary;
  EXPECT_THAT(vocabulary, ElementsAre("internationalisation", "internationalisations", "strasse", "the", "x_1",
                                      "привет", "吃", "好", "😀"));
  const SparseMatrix matrix = count_words(column, vocabulary, false);
  EXPECT_THAT(matrix.offsets, ElementsAre(0, 4, 9, 9));
  EXPECT_THAT(matrix.indices, ElementsAre(3, 4, 0, 1, 2, 5, 7, 6, 8));
  EXPECT_THAT(matrix.values, ElementsAre(3, 1, 1, 1, 2, 1, 1, 1, 1));
}

TEST(Words, KeepsPairsAndTheMostFrequent) {
  const Column column = text("t", {"not good", "not good at all", "good"});
  const std::vector<std::uint32_t> counts{1, 1, 1};
  EXPECT_THAT(learn_words(column, counts, {.max_words = 3, .pairs = true}).vocabulary,
              ElementsAre("good", "not", "not good"));
  EXPECT_THAT(learn_words(column, counts, {.max_words = 9, .min_rows = 3}).vocabulary, ElementsAre("good"));
}

TEST(Words, DoNotDependOnThreads) {
  const Column column =
      text("t", cells_from(9000, [](size_t i) { return fmt::format("w{} longer_word_{} all", i, i % 7); }));
  const std::vector<std::uint32_t> counts(9000, 1);
  const auto learn = [&] { return learn_words(column, counts, {.max_words = 5000}).vocabulary; };
  const auto vocabulary = with_threads(1, learn);
  EXPECT_EQ(with_threads(2, learn), vocabulary);
  const SparseMatrix matrix = count_words(column, vocabulary, false);
  EXPECT_EQ(matrix.values.size(), 2 * 9000 + 5000 - 8);
  EXPECT_EQ(learn_words(column, counts, {.max_words = 5000}).counts.indices, matrix.indices);
}

TEST_F(SchemaTest, TellsSentencesFromNames) {
  const Column names =
      text("name", cells_from(50, [](size_t i) { return fmt::format("Family{}, Mr. Given Second", i); }));
  const Column notes = text("note", cells_from(50, [](size_t i) { return fmt::format("the parcel {} came late", i); }));
  const Schema schema = infer({{names, notes}});
  ASSERT_THAT(input_names(schema), ElementsAre("note"));
  EXPECT_EQ(schema.inputs[0].kind, ColumnKind::text);
  EXPECT_EQ(infer({{names}}).inputs[0].kind, ColumnKind::text);
  EXPECT_EQ(infer({{names, notes}}, {.text = {"name"}}).inputs.size(), 2);
}

TEST_F(SchemaTest, SurvivesJsonAndRefusesDamage) {
  const Json json = infer({{text("c", {"a", "b"}), text("d", {"13/01/2020", "14/01/2020"}), numbers("x", {1, 2})}});
  EXPECT_EQ(Json(json.get<Schema>()), json);
  const std::vector<std::pair<std::string, Json>> damage{
      {"/block_cols", -1},          {"/block_shape", {3, 4}},           {"/inputs", Json::array()},
      {"/inputs/0/kind", "colour"}, {"/inputs/0/categories/1", "a"},    {"/inputs/2/categories", Json::array({"a"})},
      {"/inputs/1/name", 3},        {"/summary/0", Json::array({"c"})}, {"/layout", nullptr}};
  for (const auto& [path, value] : damage) {
    Json damaged = json;
    damaged[Json::json_pointer(path)] = value;
    EXPECT_THROW(damaged.get<Schema>(), InputError) << path;
  }
}

}  // namespace
}  // namespace spinet::testing
