#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/random.h"
#include "core/threads.h"
#include "data/encoder.h"
#include "data/moments.h"
#include "data/spread_sample.h"
#include "report/sections.h"

namespace spinet::report {
namespace {

constexpr size_t kMostShuffledColumns = 1000;
constexpr size_t kShuffledRowBudget = 200'000;

FrameColumn rows_of(const FrameColumn& column, ColumnKind kind, RowList rows) {
  FrameColumn result;
  if (kind == ColumnKind::category) {
    for (const size_t row : rows) result.codes.push_back(column.codes[row]);
  } else if (kind == ColumnKind::text) {
    const SparseMatrix& counts = column.counts;
    result.counts.cols = counts.cols;
    for (const size_t row : rows) {
      for (size_t i = counts.offsets[row]; i < counts.offsets[row + 1]; ++i)
        result.counts.add(counts.indices[i], counts.values[i]);
      result.counts.end_row();
    }
  } else {
    const auto numbers = std::make_shared<std::vector<double>>();
    for (const size_t row : rows) numbers->push_back(column.numbers[row]);
    result.numbers = *numbers;
    result.owner = numbers;
  }
  return result;
}

/// The sample's squared error. Each regression target counts in units of its own variance.
class SampleError {
 public:
  SampleError(const Judged& judged, RowList rows) : judged_(judged), rows_(rows), weights_(judged.answers.cols, 1) {
    for (size_t c = 0; c < weights_.size() && judged.answers.classes.empty(); ++c) {
      ValueMoments truth;
      for (const size_t row : rows) truth.add(judged.data.targets.numbers(row, c));
      weights_[c] = truth.variance() > 0 ? 1 / (truth.variance() * static_cast<double>(weights_.size())) : 0;
    }
  }

  double operator()(const Frame& frame) const {
    const Predictions answers = predict_frame(judged_.pipeline, frame);
    const TargetValues& truth = judged_.data.targets;
    double sum = 0;
    for (size_t i = 0; i < rows_.size(); ++i) {
      for (size_t c = 0, at = i * answers.cols; c < answers.cols; ++c, ++at) {
        const double miss = answers.classes.empty()
                                ? answers.values[at] - truth.numbers(rows_[i], c)
                                : answers.probabilities[at] - (truth.classes[rows_[i]] == static_cast<int>(c) ? 1 : 0);
        sum += weights_[c] * miss * miss;
      }
    }
    return sum / static_cast<double>(rows_.size());
  }

 private:
  const Judged& judged_;
  RowList rows_;
  std::vector<double> weights_;
};

}  // namespace

std::vector<Importance> measure_importance(const Judged& judged, const Run& run) {
  const Schema& schema = judged.pipeline.schema;
  const size_t named = schema.inputs.size();
  const size_t columns = named + schema.block_cols;
  if (columns < 2 || columns > kMostShuffledColumns || is_picture(schema.block_shape)) return {};
  const std::vector<std::uint32_t> rows =
      spread_sample(judged.data.targets.rows, std::min<size_t>(kShuffledRowBudget / columns, 5000));
  std::vector<std::uint32_t> shuffled = rows;
  Random(run.seed, "report shuffle").shuffle(std::span(shuffled));

  const Frame& whole = judged.data.frame;
  Matrix<float> block(rows.size(), schema.block_cols);
  Frame frame{.rows = rows.size(), .columns = std::vector<FrameColumn>(named)};
  if (schema.block_cols > 0) frame.block.values = std::as_const(block).view();
  const auto take = [&](size_t input, RowList order) {
    if (input < named) frame.columns[input] = rows_of(whole.columns[input], schema.inputs[input].kind, order);
    for (size_t i = 0; input >= named && i < order.size(); ++i)
      block(i, input - named) = block_value(whole.block, order[i], input - named);
  };
  for (size_t input = 0; input < columns; ++input) take(input, rows);

  const SampleError error(judged, rows);
  const double before = error(frame);
  std::vector<Importance> result;
  for (size_t input = 0; input < columns; ++input) {
    take(input, shuffled);
    const double rise = error(frame) - before;
    result.push_back({input, std::isfinite(rise) ? rise : 0});
    take(input, rows);
  }
  std::ranges::stable_sort(result, std::greater(), &Importance::rise);
  return result;
}

}  // namespace spinet::report
