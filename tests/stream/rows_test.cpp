#include <numeric>
#include <set>

#include "classic/samples.h"
#include "data/convert.h"
#include "stream/packed_table.h"
#include "stream/page_cache.h"
#include "stream/row_hash.h"
#include "stream/sample.h"
#include "support/files.h"
#include "support/ranks.h"

namespace spinet::testing {
namespace {

std::vector<std::string> cells_of(const Table& table) {
  std::vector<std::string> cells;
  for (const Column& column : table.columns) {
    for (size_t row = 0; row < table.rows(); ++row) cells.push_back(cell_text(column, row));
  }
  return cells;
}

TableSample sample_of(const Table& table, RowList order, size_t batch_rows, Ranks* ranks = nullptr) {
  RowSampler sampler;
  for (size_t first = 0; first < order.size(); first += batch_rows) {
    const Table batch = take_rows(table, order.subspan(first, std::min(batch_rows, order.size() - first)));
    sampler.add(batch, hash_rows(batch, 7));
  }
  return std::move(sampler).finish(ranks);
}

TEST(PackedTable, LosesNoBitOfAnyNumber) {
  Random random(1, "pack");
  const std::vector<std::function<double()>> kinds{
      [&] { return static_cast<double>(random.below(255)) - 127; },
      [&] { return random.below(5) == 0 ? NAN : (static_cast<double>(random.below(65537)) - 32768) / 100; },
      [&] { return static_cast<double>(random.below(1U << 31)) / 1e6; },
      [&] { return -128.0 * static_cast<double>(random.below(2)); },
      [&] { return random.below(50) == 0 ? INFINITY : 1e-300; },
      [&] { return random.normal(); }};
  Table table = mixed_table(1000);
  for (const auto& kind : kinds)
    table.columns.push_back(numbers("x", cells_from(1000, [&](size_t) { return kind(); })));
  EXPECT_EQ(cells_of(unpack_table(pack_table(table))), cells_of(table));
  EXPECT_LT(pack_table({{table.columns[8]}}).size(), 4 * 1000 + 300);
}

TEST(TableBuilder, MakesTextOfAColumnThatIsTextInAnyPart) {
  TableBuilder builder;
  builder.add({.columns = {numbers("x", {1.5, NAN})}, .source = "a.csv", .lines = {{0, 2}}});
  builder.add({.columns = {text("x", {"12 kg", "1.5"})}, .source = "b.csv", .lines = {{0, 2}, {1, 9}}});
  builder.add({.columns = {numbers("x", {3})}, .source = "a.csv", .lines = {{0, 4}}});
  const Table table = std::move(builder).finish();
  EXPECT_THAT(table.columns[0].levels, ::testing::ElementsAre("1.5", "12 kg", "3"));
  EXPECT_THAT(table.columns[0].codes, ::testing::ElementsAre(0, Column::kEmpty, 1, 0, 2));
  EXPECT_EQ(table.locate(1), "a.csv, line 3");
  EXPECT_EQ(table.locate(3), "b.csv, line 9");
}

TEST(FairSample, DependsOnTheRowsAloneAndIsFair) {
  constexpr std::uint32_t kRows = 120'000;
  Table table{{numbers("place", cells_from(kRows, [](size_t row) { return std::floor(row / 2.0); }))}};
  std::vector<std::uint32_t> order = row_range(0, kRows);
  const TableSample sorted = sample_of(table, order, 50'000);
  Random(1, "order").shuffle(std::span(order));
  EXPECT_EQ(sample_of(table, order, 777).table.columns[0].numbers, sorted.table.columns[0].numbers);
  on_ranks(3, [&](Ranks& ranks) {
    const std::array<size_t, 4> cuts{0, 100, 100, kRows};
    const RowList own = RowList(order).subspan(cuts[ranks.index()], cuts[ranks.index() + 1] - cuts[ranks.index()]);
    const TableSample shared = sample_of(table, own, 9000, &ranks);
    EXPECT_EQ(shared.table.columns[0].numbers, sorted.table.columns[0].numbers);
    EXPECT_EQ(shared.fair.copies, sorted.fair.copies);
  });

  EXPECT_THAT(sorted.fair.copies, ::testing::Each(2));
  const FairRows drawn = draw_fairly(table, order, 4000, 7);
  std::array<double, 10> tenths{};
  for (size_t i = 0; i < 4000; ++i) {
    const double place = table.columns[0].numbers[drawn.rows[i]];
    ASSERT_EQ(place, sorted.table.columns[0].numbers[sorted.fair.rows[i]]);
    tenths[static_cast<size_t>(place * 20 / kRows)] += 1;
  }
  double chi_square = 0;
  for (const double count : tenths) chi_square += (count - 400) * (count - 400) / 400;
  EXPECT_LT(chi_square, 27.9);  // 0.1% with nine degrees of freedom
}

TEST(FairSample, KeepsTheSharesOfRowsThatRepeat) {
  const Table table{{numbers("x", cells_from(200'000, [](size_t row) { return row % 10 == 0 ? 1.0 : 0.0; }))}};
  const std::vector<double> sample = sample_of(table, row_range(0, 200'000), 30'000).table.columns[0].numbers;
  EXPECT_NEAR(std::accumulate(sample.begin(), sample.end(), 0.0) / sample.size(), 0.1, 1e-4);
}

TEST(PageCache, GivesEveryRowOnceAndEveryWindowItsShareOfSortedClasses) {
  constexpr std::uint32_t kRows = 6400;
  const auto values = cells_from(kRows, [](size_t row) { return static_cast<float>(row); });
  const auto classes = cells_from(kRows, [](size_t row) { return static_cast<std::int32_t>(row / 1600); });
  const Examples examples{{kRows, MatrixView<const float>{values.data(), kRows, 1}}, {4, classes}};
  PageCache cache(nullptr);
  for (std::uint32_t first = 0; first < kRows; first += 10)
    cache.add({write_page(examples, std::vector(kRows, kNoPart), row_range(first, first + 10))});
  const Encoder encoder;
  ExampleWindow window(examples, encoder);
  std::set<float> seen;
  for (size_t w = 0; w < 8; ++w) {
    cache.load(window, 8, w, Random(1, "pages"));
    const Examples& loaded = window.examples();
    ASSERT_EQ(loaded.features.rows, kRows / 8);
    EXPECT_EQ(std::ranges::count(loaded.answers.classes, 3), kRows / 32);
    for (size_t row = 0; row < loaded.features.rows; ++row) {
      const float value = std::get<0>(loaded.features.dense)(row, 0);
      ASSERT_EQ(loaded.answers.classes[row], static_cast<int>(value) / 1600);
      seen.insert(value);
    }
  }
  EXPECT_EQ(seen.size(), kRows);
}

}  // namespace
}  // namespace spinet::testing
