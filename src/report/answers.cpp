// How a supervised model's answers compare with the truth.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/encoder.h"
#include "data/spread_sample.h"
#include "report/plots.h"
#include "report/sections.h"

namespace spinet::report {
namespace {

constexpr size_t kMostMatrixClasses = 32;
constexpr size_t kMostNumberedClasses = 12;  // whose cells have room for their counts
constexpr size_t kMostListedRows = 200;
constexpr size_t kMostScatterRows = 2000;
constexpr size_t kMostPlottedTargets = 4;
constexpr size_t kMistakesShown = 10;

void add_confusion(Page& page, const Evaluation& evaluation, std::span<const std::string> labels) {
  std::vector<HeatCell> cells;
  std::vector<std::array<size_t, 3>> mixed;  // rows, truth, answer
  for (size_t k = 0; k < labels.size(); ++k) {
    const ClassResult& result = evaluation.classes[k];
    for (size_t c = 0; c < result.predicted.size(); ++c) {
      const size_t rows = result.predicted[c];
      if (c != k && rows > 0) mixed.push_back({rows, k, c});
      if (labels.size() > kMostMatrixClasses) continue;
      const double shade = std::sqrt(static_cast<double>(rows) / static_cast<double>(std::max<size_t>(result.rows, 1)));
      cells.push_back({c == k ? shade : -shade, fmt::to_string(rows)});
    }
  }
  if (!cells.empty()) {
    page.card("Confusion matrix", "A row for each true class, a column for each answer.",
              heat_map(labels, cells, "confusion matrix", labels.size() <= kMostNumberedClasses));
  }
  if (labels.size() <= kMostNumberedClasses) return;
  std::ranges::sort(mixed, std::greater());
  mixed.resize(std::min(mixed.size(), kMostListedRows));
  std::vector<TextRow> rows;
  rows.reserve(mixed.size());
  for (const auto& [count, truth, answer] : mixed)
    rows.push_back({labels[truth], labels[answer], fmt::to_string(count)});
  for (const Listing& mistakes : evaluation.listings) {  // in place of the matrix, for very many classes
    for (const auto& row : std::span(mistakes.rows).first(std::min(mistakes.rows.size(), kMostListedRows)))
      rows.push_back(
          {std::get<std::string>(row[0]), std::get<std::string>(row[1]), fmt::to_string(std::get<double>(row[2]))});
  }
  if (!rows.empty()) page.card("Commonest confusions", "", table({"truth", "answer", "rows"}, rows));
}

/// For sorting. A class without rows comes last.
double recall_rank(const ClassResult& result) { return result.recall.value_or(INFINITY); }

void add_class_table(Page& page, const Evaluation& evaluation) {
  std::vector<const ClassResult*> classes;
  for (const ClassResult& result : evaluation.classes) classes.push_back(&result);
  std::ranges::stable_sort(classes, {}, [](const ClassResult* result) { return recall_rank(*result); });
  classes.resize(std::min(classes.size(), kMostListedRows));
  const auto share = [](std::optional<double> value) { return value ? percent_text(*value) : ""; };
  std::vector<TextRow> rows;
  rows.reserve(classes.size());
  for (const ClassResult* result : classes) {
    rows.push_back({result->label, fmt::to_string(result->rows), share(result->precision), share(result->recall)});
  }
  page.card("Classes", "The lowest recall comes first.", table({"class", "rows", "precision", "recall"}, rows));
}

/// One class against the rest. Empty where either side has no rows.
Series roc_curve(const Judged& judged, size_t k) {
  constexpr double kLeastMove = 0.004;  // from one drawn point to the next
  std::vector<std::pair<float, bool>> scored;
  for (const size_t row : judged.data.targets.rows) {
    scored.emplace_back(judged.answers.probabilities[row * judged.answers.cols + k],
                        judged.data.targets.classes[row] == static_cast<int>(k));
  }
  std::ranges::sort(scored, std::greater());
  const auto positives = static_cast<double>(std::ranges::count(scored, true, &std::pair<float, bool>::second));
  const double negatives = static_cast<double>(scored.size()) - positives;
  if (positives == 0 || negatives == 0) return {};
  Series curve{judged.pipeline.target.labels[k], {{0, 0}}};
  Point at;
  for (size_t i = 0; i < scored.size(); ++i) {
    if (scored[i].second) {
      at.y += 1 / positives;
    } else {
      at.x += 1 / negatives;
    }
    const bool last = i + 1 == scored.size();
    const bool moved = at.x + at.y - curve.points.back().x - curve.points.back().y > kLeastMove;
    if (last || (moved && scored[i + 1].first != scored[i].first)) curve.points.push_back(at);
  }
  return curve;
}

void add_roc(Page& page, const Judged& judged, const Evaluation& evaluation) {
  std::vector<size_t> classes(judged.answers.cols);
  std::iota(classes.begin(), classes.end(), 0);
  const bool too_many = classes.size() > kMostSeries;
  if (too_many) std::ranges::stable_sort(classes, {}, [&](size_t k) { return recall_rank(evaluation.classes[k]); });
  if (classes.size() == 2) classes = {1};
  std::vector<Series> curves;
  for (size_t i = 0; i < std::min(classes.size(), kMostSeries); ++i) curves.push_back(roc_curve(judged, classes[i]));
  if (std::ranges::all_of(curves, [](const Series& curve) { return curve.points.empty(); })) return;
  page.card("ROC",
            too_many ? "The classes with the lowest recall, each against the rest."
                     : "Nearer the top left is better; the diagonal is chance.",
            plot({"false positive rate", true}, {"true positive rate", true}, curves, Guide()));
}

void add_calibration(Page& page, const Judged& judged) {
  constexpr size_t kBins = 10;
  const Predictions& answers = judged.answers;
  const bool two = answers.cols == 2;
  std::array<Point, kBins> sums{};
  std::array<double, kBins> counts{};
  for (const size_t row : judged.data.targets.rows) {
    const int k = two ? 1 : answers.classes[row];
    const double p = answers.probabilities[row * answers.cols + k];
    const size_t bin = p > 0 ? std::min(static_cast<size_t>(p * kBins), kBins - 1) : 0;
    sums[bin].x += p;
    sums[bin].y += judged.data.targets.classes[row] == k ? 1 : 0;
    ++counts[bin];
  }
  const double least = std::min(5.0, std::ranges::max(counts));  // fewer rows show only noise
  Series curve{two ? judged.pipeline.target.labels[1] : "the answer given", {}, Mark::line_and_dots};
  for (size_t bin = 0; bin < kBins; ++bin) {
    if (counts[bin] >= least) curve.points.push_back({sums[bin].x / counts[bin], sums[bin].y / counts[bin]});
  }
  page.card("Calibration", "On the diagonal, the probabilities mean what they say.",
            plot({"stated probability", true}, {"share that came true", true}, {curve}, Guide()));
}

/// The wrong rows, the worst first, each with its target's number.
std::vector<std::pair<size_t, size_t>> worst_rows(const Judged& judged) {
  const Predictions& answers = judged.answers;
  const TargetValues& truth = judged.data.targets;
  std::vector<double> scales(answers.cols);
  for (size_t c = 0; c < answers.cols && answers.classes.empty(); ++c) {
    for (const size_t row : truth.rows)
      scales[c] += std::abs(answers.values[row * answers.cols + c] - truth.numbers(row, c));
  }
  std::vector<std::pair<double, std::pair<size_t, size_t>>> wrong;  // the least is the worst
  for (const size_t row : truth.rows) {
    const size_t first = row * answers.cols;
    if (!answers.classes.empty() && answers.classes[row] != truth.classes[row]) {
      wrong.push_back({-answers.probabilities[first + answers.classes[row]], {row, 0}});
    }
    for (size_t c = 0; c < answers.cols && answers.classes.empty(); ++c) {
      if (const double miss = std::abs(answers.values[first + c] - truth.numbers(row, c)) / scales[c]; miss > 0)
        wrong.push_back({-miss, {row, c}});
    }
  }
  const auto end = wrong.begin() + std::min<std::ptrdiff_t>(std::ssize(wrong), kMistakesShown);
  std::partial_sort(wrong.begin(), end, wrong.end());
  std::vector<std::pair<size_t, size_t>> worst;
  std::transform(wrong.begin(), end, std::back_inserter(worst), [](const auto& one) { return one.second; });
  return worst;
}

Html thumbnail(const Block& block, size_t row, std::span<const size_t> shape) {
  std::vector<float> shades(block.cols());
  for (size_t i = 0; i < shades.size(); ++i) shades[i] = block_value(block, row, i);
  const auto [low, high] = std::ranges::minmax(shades);
  for (float& shade : shades) shade = high > low ? (shade - low) / (high - low) : 0;
  return picture({shades.data(), 1, shades.size()}, shape, 1, "the image");
}

}  // namespace

void add_classification(Page& page, const Judged& judged, const Evaluation& evaluation) {
  add_confusion(page, evaluation, judged.pipeline.target.labels);
  add_roc(page, judged, evaluation);
  add_calibration(page, judged);
  add_class_table(page, evaluation);
}

void add_regression(Page& page, const Judged& judged) {
  const TargetValues& truth = judged.data.targets;
  const std::vector<std::uint32_t> sample = spread_sample(truth.rows, kMostScatterRows);
  const std::string drawn = sample.size() < truth.rows.size() ? fmt::format(" {} rows are drawn.", sample.size()) : "";
  const size_t targets = judged.answers.cols;
  if (targets > kMostPlottedTargets)
    page.remark(fmt::format("The first {} of {} targets are plotted.", kMostPlottedTargets, targets));
  for (size_t c = 0; c < std::min(targets, kMostPlottedTargets); ++c) {
    const auto answer = [&](size_t row) { return judged.answers.values[row * targets + c]; };
    Series pairs{.mark = Mark::dots};
    Series misses{.mark = Mark::dots};
    for (const size_t row : sample) {
      pairs.points.push_back({answer(row), truth.numbers(row, c)});
      misses.points.push_back({answer(row), truth.numbers(row, c) - answer(row)});
    }
    std::vector<double> residuals;
    for (const size_t row : truth.rows) residuals.push_back(truth.numbers(row, c) - answer(row));
    const std::string of = targets > 1 ? ": " + judged.pipeline.target.names[c] : "";
    page.card("Truth against prediction" + of, "A perfect model lies on the diagonal." + drawn,
              plot({"prediction"}, {"truth"}, {pairs}, Guide()));
    page.card("Residuals" + of, "A bend is a missed pattern; a funnel, an error that grows.",
              plot({"prediction"}, {"truth − prediction"}, {misses}, Guide{Guide::Kind::horizontal}));
    page.card("Spread of the residuals" + of, "Over all rows.", histogram("truth − prediction", "rows", residuals));
  }
}

void add_mistakes(Page& page, const Judged& judged, std::span<const Importance> importance) {
  constexpr size_t kColumnsShown = 5;
  const Schema& schema = judged.pipeline.schema;
  const TargetSpec& target = judged.pipeline.target;
  const Predictions& answers = judged.answers;
  const bool classes = !answers.classes.empty();
  const ColumnLookup lookup(judged.table);
  const auto column = [&](const std::string& name) { return &judged.table.columns[lookup.find_name(name).value()]; };
  TextRow header{judged.table.lines.empty() ? "row" : "line", "truth", "answer",
                 classes ? "its probability" : (answers.cols > 1 ? "target" : "off by")};
  std::vector<const Column*> shown;
  for (size_t i = 0; i < std::min(schema.inputs.size(), kColumnsShown); ++i) {
    if (const size_t input = importance.empty() ? i : importance[i].input; input < schema.inputs.size()) {
      shown.push_back(column(header.emplace_back(schema.inputs[input].name)));
    }
  }
  std::vector<TextRow> rows;
  std::vector<Html> pictures;
  for (const auto& [row, c] : worst_rows(judged)) {
    const std::string place = judged.table.locate(row);
    TextRow& cells =
        rows.emplace_back(TextRow{place.substr(place.rfind(' ') + 1), cell_text(*column(target.names[c]), row)});
    const size_t at = row * answers.cols + (classes ? answers.classes[row] : c);
    cells.push_back(classes ? target.labels[answers.classes[row]] : fmt::format("{:.7g}", answers.values[at]));
    cells.push_back(classes ? percent_text(answers.probabilities[at]) : target.names[c]);
    if (!classes && answers.cols == 1)
      cells.back() = number_text(answers.values[at] - judged.data.targets.numbers(row, 0));
    for (const Column* one : shown) cells.push_back(cell_text(*one, row));
    if (is_picture(schema.block_shape)) pictures.push_back(thumbnail(judged.data.frame.block, row, schema.block_shape));
  }
  if (rows.empty()) return;
  page.card("Worst mistakes",
            classes ? "The wrong answers that were surest. Some may be wrong labels." : "The largest errors.",
            table(header, rows, pictures), shown.empty() ? Page::Width::half : Page::Width::full);
}

}  // namespace spinet::report
