#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/threads.h"
#include "data/encoder.h"
#include "data/moments.h"
#include "data/spread_sample.h"

namespace spinet {
namespace {

constexpr size_t kMostKnottedNumbers = 200;  // more would cost more than they give; a wider block is not copied
constexpr size_t kLeastSameScaleColumns = 64;
constexpr size_t kQuantileRows = 8192;
constexpr size_t kBlockSampleRows = 4096;
constexpr std::array kDatePeriods{365.2425, 7.0, 1.0};

double inverse_or_one(double spread) { return std::isnormal(spread) ? 1 / spread : 1; }

/// A model that starts from a single row, to learn the others later, knows no spread: the value's size stands in.
double standard_scale(const ValueMoments& column, RowList rows) {
  return inverse_or_one(rows.size() == 1 ? std::max(1.0, std::abs(column.mean())) : std::sqrt(column.variance()));
}

/// The one scale of columns that are alike, such as pixels or a spectrum. Scaling each alone would blow up the quiet
/// ones.
std::optional<double> common_scale(std::span<const ValueMoments> columns, bool known_alike) {
  std::vector<double> ranges;
  double variance = 0;
  for (const ValueMoments& column : columns) {
    ranges.push_back(column.range());
    variance += column.variance() / static_cast<double>(columns.size());
  }
  std::sort(ranges.begin(), ranges.end());
  const bool alike = ranges.size() >= kLeastSameScaleColumns && ranges[ranges.size() / 2] >= 0.9 * ranges.back();
  if (!alike && !known_alike) return std::nullopt;
  return inverse_or_one(std::sqrt(variance));
}

/// At most `limit` of the distinct values of `sorted`, with about as many rows between neighbours.
/// A value that many rows share counts as one step, so that it leaves the other knots to the other values.
std::vector<float> choose_knots(std::span<const float> sorted, size_t limit) {
  std::vector<std::pair<float, double>> distinct;
  for (const float x : sorted) {
    if (distinct.empty() || distinct.back().first != x) distinct.emplace_back(x, 0);
    distinct.back().second += 1;
  }
  double step = static_cast<double>(sorted.size()) / static_cast<double>(limit - 1);
  for (int round = 0; round < 16; ++round) {
    double total = 0;
    for (const auto& [value, count] : distinct) total += std::min(count, step);
    step = total / static_cast<double>(limit - 1);
  }
  std::vector<float> knots;
  double since_last = step;
  for (const auto& [value, count] : distinct) {
    since_last += count;
    if (distinct.size() > limit && since_last < step && value != sorted.back()) continue;
    knots.push_back(value);
    since_last = 0;
  }
  if (knots.size() < 3) knots.clear();  // the dense feature says all that two knots could
  return knots;
}

void scale_by_quartiles(NumberCode& number, std::vector<double> values, const ValueMoments& moments, size_t knots) {
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  if (values.empty()) return;
  std::sort(values.begin(), values.end());
  const double between_quartiles = values[values.size() * 3 / 4] - values[values.size() / 4];
  number.centre = values[values.size() / 2];
  number.scale = inverse_or_one(between_quartiles > 0 ? between_quartiles : moments.range() / 2);
  if (knots == 0) return;
  std::vector<float> scaled;
  scaled.reserve(values.size());
  for (const double x : values) scaled.push_back(std::clamp((x - number.centre) * number.scale, -1e15, 1e15));
  number.knots = choose_knots(scaled, knots);
}

/// A code for each number, and for each cycle that a date goes round at least twice.
std::vector<NumberCode> list_numbers(const Schema& schema, const Frame& frame, RowList rows) {
  std::vector<NumberCode> numbers;
  for (size_t input = 0; input < schema.inputs.size(); ++input) {
    const ColumnKind kind = schema.inputs[input].kind;
    if (kind == ColumnKind::category || kind == ColumnKind::text) continue;
    numbers.push_back({.source = input});
    if (kind != ColumnKind::date) continue;
    ValueMoments days;
    ValueMoments time_of_day;
    for (const size_t row : rows) {
      days.add(frame.columns[input].numbers[row]);
      time_of_day.add(phase_of(frame.columns[input].numbers[row], 1));
    }
    for (const double period : kDatePeriods) {
      if (days.range() > 1.5 * period && (period > 1 || time_of_day.range() > 0)) numbers.push_back({input, period});
    }
  }
  return numbers;
}

template <class T>
void measure_columns(MatrixView<const T> values, RowList rows, std::span<const size_t> cols,
                     std::span<ValueMoments> moments) {
  parallel_blocks(cols.size(), 64, [&](size_t first, size_t count) {
    constexpr size_t kRowsAhead = 8;  // a task reads too little of each row for the processor to follow
    const std::span<const size_t> own = cols.subspan(first, count);
    for (const size_t col : own) moments[col] = {};
    for (size_t i = 0; i < rows.size(); ++i) {
      const T* row = values.row(rows[i]);
      const T* later = values.row(rows[std::min(i + kRowsAhead, rows.size() - 1)]);
      for (const size_t col : own) {
        __builtin_prefetch(later + col);
        moments[col].add(row[col]);
      }
    }
  });
}

/// From a sample of the rows. With `each_matters`, a column whose spread there rests on a few values is read whole.
template <class T>
std::vector<ValueMoments> column_moments(MatrixView<const T> values, RowList rows, bool each_matters) {
  constexpr double kLeastValues = 16;
  std::vector<ValueMoments> moments(values.cols);
  std::vector<size_t> cols(values.cols);
  std::iota(cols.begin(), cols.end(), 0);
  measure_columns(values, spread_sample(rows, kBlockSampleRows), cols, moments);
  if (!each_matters || rows.size() <= kBlockSampleRows) return moments;
  std::erase_if(cols, [&](size_t col) {
    return moments[col].variance() * kBlockSampleRows > kLeastValues * moments[col].range() * moments[col].range();
  });
  measure_columns(values, rows, cols, moments);
  return moments;
}

bool holds_only_bits(MatrixView<const std::uint8_t> bytes, RowList rows) {
  return std::all_of(rows.begin(), rows.end(),
                     [&](size_t row) { return *std::max_element(bytes[row].begin(), bytes[row].end()) <= 1; });
}

/// One over each column's largest magnitude, which keeps zeros zero.
std::vector<float> sparse_scales(const SparseView& block, RowList rows) {
  std::vector<float> scales(block.cols);
  for (const size_t row : rows) {
    for (size_t i = block.offsets[row]; i < block.offsets[row + 1]; ++i) {
      scales[block.indices[i]] = std::max(scales[block.indices[i]], std::abs(block.values[i]));
    }
  }
  for (float& scale : scales) scale = std::isnormal(scale) ? 1 / scale : 1;
  return scales;
}

}  // namespace

void Encoder::fit_block(const Block& block, RowList rows, Encoding encoding) {
  if (const auto* sparse = std::get_if<SparseView>(&block.values)) {
    block_scale_ = sparse_scales(*sparse, rows);
    return;
  }
  block_scale_.assign(block.cols(), 1);
  block_shift_.assign(block.cols(), 0);
  const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&block.values);
  if (bytes != nullptr && !encoding.robust) {
    if (!holds_only_bits(*bytes, rows)) block_scale_.assign(block.cols(), 1.0F / 255);
    return;
  }
  const bool images = bytes != nullptr || block.shape.size() > 1;
  const auto* doubles = std::get_if<MatrixView<const double>>(&block.values);
  const auto moments = bytes != nullptr ? column_moments(*bytes, rows, !images)
                       : doubles != nullptr
                           ? column_moments(*doubles, rows, !images)
                           : column_moments(std::get<MatrixView<const float>>(block.values), rows, !images);
  double brightest = 1;
  for (const ValueMoments& column : moments) brightest = std::max({brightest, column.high(), -column.low()});
  const std::optional<double> common = encoding.robust ? common_scale(moments, images) : std::nullopt;
  for (size_t col = 0; col < moments.size(); ++col) {
    if (!encoding.robust && (images || moments[col].is_binary())) {
      block_scale_[col] = images ? 1 / brightest : 1;
    } else {
      block_scale_[col] = common.value_or(standard_scale(moments[col], rows));
      block_shift_[col] = -moments[col].mean() * block_scale_[col];
    }
  }
}

Encoder Encoder::fit(const Schema& schema, const Frame& frame, RowList rows, Encoding encoding) {
  Encoder encoder;
  std::vector<NumberCode>& numbers = encoder.numbers_ = list_numbers(schema, frame, rows);
  const size_t inputs = schema.inputs.size();
  const bool is_sparse = std::holds_alternative<SparseView>(frame.block.values);
  const bool is_table = !std::holds_alternative<MatrixView<const std::uint8_t>>(frame.block.values) &&
                        frame.block.shape.size() <= 1 && schema.block_cols <= kMostKnottedNumbers;
  if (!is_sparse && (is_table || !numbers.empty())) {
    for (size_t col = 0; col < schema.block_cols; ++col) numbers.push_back({.source = inputs + col});
  } else if (schema.block_cols > 0) {
    encoder.fit_block(frame.block, rows, encoding);
  }

  const auto value_of = [&](const NumberCode& number, size_t row) {
    if (number.source >= inputs) return block_value(frame.block, row, number.source - inputs);
    return phase_of(frame.columns[number.source].numbers[row], number.period);
  };
  std::vector<ValueMoments> moments(numbers.size());
  parallel_for(numbers.size(), [&](size_t i) {
    ValueMoments column;
    for (const size_t row : rows) column.add(value_of(numbers[i], row));
    const bool is_surveyed = numbers[i].period == 0 && numbers[i].source < encoding.all_rows.size();
    moments[i] = is_surveyed ? trusted_moments(column, encoding.all_rows[numbers[i].source]) : column;
  });
  const std::optional<double> common = encoding.robust ? common_scale(moments, false) : std::nullopt;
  const std::vector<std::uint32_t> sample = spread_sample(rows, kQuantileRows);
  encoder.clips_ = encoding.robust && !common;
  parallel_for(numbers.size(), [&](size_t i) {
    NumberCode& number = numbers[i];
    number.marks_missing = moments[i].has_missing() && number.period == 0;
    if (encoder.clips_) {
      std::vector<double> values(sample.size());
      std::transform(sample.begin(), sample.end(), values.begin(), [&](size_t row) { return value_of(number, row); });
      scale_by_quartiles(number, std::move(values), moments[i],
                         numbers.size() > kMostKnottedNumbers ? 0 : encoding.knots);
    } else if (common || !moments[i].is_binary()) {
      number.centre = moments[i].mean();
      number.scale = common.value_or(standard_scale(moments[i], rows));
    }
  });
  encoder.lay_out(schema);
  return encoder;
}

}  // namespace spinet
