#include <array>
#include <clocale>
#include <cmath>
#include <locale>
#include <numeric>
#include <thread>

#include "core/random.h"
#include "spinet/csv_writer.h"
#include "spinet/spinet.h"
#include "support/files.h"
#include "train/metrics.h"

namespace spinet::testing {
namespace {

/// Two numbers; "inside" says whether the point is in a circle, "sum" and "product" are what they say.
Table plane_table(size_t rows, std::uint64_t seed = 1) {
  Random random(seed, "plane");
  Table table{{{"a"}, {"b"}, {"sum"}, {"product"}}};
  std::vector<std::string> labels;
  for (size_t r = 0; r < rows; ++r) {
    const double a = static_cast<float>(random.normal());
    const double b = static_cast<float>(random.normal());
    const std::array values{a, b, a + b, 100 * a * b};
    for (size_t c = 0; c < values.size(); ++c) table.columns[c].numbers.push_back(values[c]);
    labels.emplace_back(a * a + b * b < 1.4 ? "in" : "out");
  }
  table.columns.push_back(text_column("inside", labels));
  return table;
}

TrainOptions circle_options() {
  return {.columns = {.target = {"inside"}, .ignore = {"sum", "product"}}, .hidden = {{16}}, .epochs = 20};
}

TEST(Model, AnswersBatchesAsItAnswersOneTable) {
  const Table table = plane_table(500);
  const Model model = train(table, circle_options());
  std::string text;
  CsvWriter out(text);
  for (size_t r = 0; r < table.rows(); ++r) {
    out.number(table.columns[0].numbers[r]);
    out.number(table.columns[1].numbers[r]);
    out.text(table.columns[4].levels[table.columns[4].codes[r]]);
    out.end_row();
  }
  const TempFolder folder;
  const auto path = folder.write("rows.csv", "a,b,inside\n" + text);
  TableReader rows({path}, {}, {}, {.bytes = 1000});
  std::vector<float> probabilities;
  predict(model, rows, [&](const Table& batch, size_t first, const Predictions& answers) {
    EXPECT_EQ((batch.first_row + first) * answers.cols, probabilities.size());
    probabilities.insert(probabilities.end(), answers.probabilities.begin(), answers.probabilities.end());
  });
  EXPECT_EQ(probabilities, model.predict(table).probabilities);
  TableReader again = reader_for(model, {path});
  EXPECT_EQ(evaluate(model, again).figures, model.evaluate(table).figures);
}

TEST(Model, PredictsAlikeThroughEveryEntryAndAfterLoading) {
  const Table table = plane_table(500);
  const Model model = train(table, circle_options());
  EXPECT_GT(model.evaluate(plane_table(200, 2)).figures.at("accuracy"), 0.9);

  const TempFolder folder;
  model.save(folder.path() / "m.spinet");
  const Model loaded = Model::load(folder.path() / "m.spinet");
  EXPECT_EQ(loaded.to_bytes(), model.to_bytes());
  const Predictions answers = model.predict(table);
  std::vector<float> inputs;
  for (size_t r = 0; r < table.rows(); ++r) {
    for (const size_t c : {0, 1}) inputs.push_back(static_cast<float>(table.columns[c].numbers[r]));
  }
  std::vector<float> batch(answers.probabilities.size());
  loaded.predict({inputs.data(), table.rows(), 2}, {batch.data(), table.rows(), 2});
  EXPECT_EQ(batch, answers.probabilities);

  std::vector<float> alone(batch.size());
  const auto predict_half = [&](size_t first) {
    for (size_t r = first; r < table.rows(); r += 2)
      loaded.predict(std::span(&inputs[2 * r], 2), std::span(&alone[2 * r], 2));
  };
  std::thread other(predict_half, 1);
  predict_half(0);
  other.join();
  EXPECT_EQ(alone, batch);
  EXPECT_REFUSED(loaded.predict(std::span(inputs.data(), 3), std::span(alone.data(), 2)), "expected 2 inputs");
}

TEST(Model, LearnsSeveralTargetsOfDifferentScale) {
  const Model model = train(plane_table(600), {.columns = {.target = {"sum", "product"}, .ignore = {"inside"}},
                                               .hidden = {{32, 32}},
                                               .ensemble = 1,
                                               .epochs = 40});
  for (const TargetResult& target : model.evaluate(plane_table(200, 2)).targets) {
    EXPECT_GT(target.figures.at("r2"), 0.85) << target.name;
  }
}

TEST(Model, RefusesEveryTruncationAndEveryAlteredByte) {
  TrainOptions options = circle_options();
  options.recipe = Recipe::plain;
  options.hidden = {{2}};
  options.epochs = 1;
  const std::string bytes = train(plane_table(20), options).to_bytes();
  for (size_t i = 0; i < bytes.size(); i += 7) {
    EXPECT_REFUSED(Model::from_bytes(bytes.substr(0, i)), "truncated");
    std::string altered = bytes;
    altered[i] ^= 4;
    EXPECT_THROW(Model::from_bytes(altered), InputError) << "byte " << i;
  }
  EXPECT_REFUSED(Model::from_bytes(bytes + "x"), "altered");
  EXPECT_REFUSED(Model::from_bytes("a,b,c\n1,2,3\n"), "not a spinet model");
}

TEST(Model, IgnoresTheLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const Table table = plane_table(50);
  const Model model = train(table, circle_options());
  const std::string bytes = model.to_bytes();
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  std::setlocale(LC_ALL, "de_DE.UTF-8");  // too, where it is installed
  const Model loaded = Model::from_bytes(bytes);
  EXPECT_EQ(loaded.predict(table).probabilities, model.predict(table).probabilities);
  EXPECT_EQ(loaded.to_bytes(), bytes);
  std::locale::global(before);
}

TEST(Training, LeavesTheCallersDenormalsAlone) {
  train(plane_table(50), circle_options());
  volatile double tiny = 1e-323;
  EXPECT_GT(tiny * 2, 0);
}

TEST(Training, StopsWhenAskedWithTheBestEpochSoFar) {
  std::atomic<bool> stop = false;
  TrainOptions options = circle_options();
  options.epochs = 1000;
  const auto stop_after_five = [&](const Progress& progress) { stop = progress.fraction >= 0.005; };
  const Model model = train(plane_table(200), options, {.stop = &stop, .on_progress = stop_after_five});
  EXPECT_TRUE(model.history().interrupted);
  EXPECT_EQ(model.history().epochs.size(), 5U);
  EXPECT_GE(model.history().kept_epoch, 1U);
}

TEST(Model, StopsPredictingAndCountingWhenAsked) {
  const Table table = plane_table(500);
  const TrainOptions bayes{.columns = {.target = {"inside"}}, .model = "bayes"};
  const Model model = train(table, bayes);
  const std::atomic<bool> stop = true;
  const auto is_interrupted = ::testing::ThrowsMessage<Error>(::testing::HasSubstr("interrupted"));
  EXPECT_THAT([&] { model.predict(table, {.stop = &stop}); }, is_interrupted);
  EXPECT_THAT([&] { model.evaluate(table, {.stop = &stop}); }, is_interrupted);
  EXPECT_THAT([&] { train(table, bayes, {.stop = &stop}); }, is_interrupted);
}

TEST(Training, ReadsAFloatBlockInPlace) {
  constexpr size_t kRows = 300;
  constexpr size_t kCols = 230;
  Random random(3, "block");
  std::vector<float> values(kRows * kCols);
  for (float& x : values) x = static_cast<float>(1000 + random.normal());
  Table table{{{"label"}}, {MatrixView<const float>{values.data(), kRows, kCols}}};
  for (size_t r = 0; r < kRows; ++r) table.columns[0].numbers.push_back(values[r * kCols + 7] > 1000);
  const Model model = train(table, {.recipe = Recipe::plain, .hidden = {{8}}, .learning_rate = 0.01, .epochs = 10});
  EXPECT_GT(model.evaluate(table).figures.at("accuracy"), 0.95);
}

TEST(Training, AWideFirstLayerIsSharedWithoutChangingABit) {
  constexpr size_t kRows = 150;
  constexpr size_t kCols = 300;
  Random random(4, "pixels");
  std::vector<std::uint8_t> pixels(kRows * kCols);
  for (std::uint8_t& pixel : pixels) pixel = random.bits();
  Table table{{{"label"}}, {MatrixView<const std::uint8_t>{pixels.data(), kRows, kCols}}};
  for (size_t r = 0; r < kRows; ++r) table.columns[0].numbers.push_back(r % 3);
  const TrainOptions options{
      .recipe = Recipe::plain, .hidden = {{250, 20}}, .batch_size = 64, .epochs = 2, .dropout = 0.1};
  EXPECT_TRUE(train(table, options, {.threads = 1}).to_bytes() == train(table, options, {.threads = 2}).to_bytes());
}

TEST(Training, ScalesABlockColumnThatIsRarelySet) {
  constexpr size_t kRows = 20000;
  constexpr size_t kCols = 201;
  std::vector<float> values(kRows * kCols);
  Table table{{{"label"}}, {MatrixView<const float>{values.data(), kRows, kCols}}};
  for (size_t r = 0; r < kRows; ++r) table.columns[0].numbers.push_back(r % 2);
  for (size_t c = 0; c < kCols; ++c) values[97 * c * kCols + c] = 1e6;
  const Model model = train(table, {.recipe = Recipe::plain, .hidden = {{1}}, .epochs = 1});
  const auto scales = std::get<std::vector<float>>(model.tensors().at("encoder.block_scale").values);
  EXPECT_THAT(scales, ::testing::Each(::testing::FloatNear(std::sqrt(kRows) / 1e6, 1e-7)));
}

}  // namespace
}  // namespace spinet::testing
