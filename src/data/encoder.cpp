#include "data/encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"
#include "data/narrow.h"

namespace spinet {
namespace {

constexpr double kLargestFeature = 1e15;  // its square is still a float

constexpr size_t kNumbersPerTask = size_t{1} << 14;
constexpr size_t kWidestTile = 128;

/// NaN where the value is missing.
[[gnu::always_inline]] inline float scaled(const NumberCode& number, double source) {
  const double value = phase_of(source, number.period);
  if (!std::isfinite(value)) return NAN;
  return static_cast<float>(std::clamp((value - number.centre) * number.scale, -kLargestFeature, kLargestFeature));
}

size_t most_entries(const NumberCode& number) { return number.knots.empty() ? (number.marks_missing ? 1 : 0) : 2; }

/// Writes sparse entries where there is known to be room.
struct EntryWriter {
  std::uint32_t* indices;
  float* values;
  size_t end;

  void add(size_t col, float value) {
    indices[end] = static_cast<std::uint32_t>(col);
    values[end++] = value;
  }
};

/// Shares a weight of 1 between the knots around x. Past the ends, the nearest has it all.
template <class Sparse>
void add_knot_weights(std::span<const float> knots, float x, size_t first_col, Sparse& sparse) {
  size_t below = 0;  // found by a binary search without branches
  for (size_t span = knots.size() - 1; span > 1; span -= span / 2) below += knots[below + span / 2] <= x ? span / 2 : 0;
  const float share = std::clamp((x - knots[below]) / (knots[below + 1] - knots[below]), 0.0F, 1.0F);
  if (share < 1) sparse.add(first_col + below, 1 - share);
  if (share > 0) sparse.add(first_col + below + 1, share);
}

}  // namespace

double block_value(const Block& block, size_t row, size_t col) {
  if (const auto* doubles = std::get_if<MatrixView<const double>>(&block.values)) return (*doubles)(row, col);
  if (const auto* floats = std::get_if<MatrixView<const float>>(&block.values)) return (*floats)(row, col);
  if (const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&block.values)) return (*bytes)(row, col);
  const auto& sparse = std::get<SparseView>(block.values);
  const std::uint32_t* end = sparse.indices + sparse.offsets[row + 1];
  const std::uint32_t* found = std::find(sparse.indices + sparse.offsets[row], end, col);
  return found == end ? 0 : sparse.values[found - sparse.indices];
}

double phase_of(double value, double period) {
  return period == 0 ? value : value - period * std::floor(value / period);
}

void Encoder::lay_out(const Schema& schema) {
  input_count_ = schema.inputs.size();
  for (const NumberCode& number : numbers_) {
    const auto& knots = number.knots;
    if (!knots.empty()) {
      const auto middle = std::lower_bound(knots.begin(), knots.end() - 1, 0.0F) - knots.begin();
      knot_ranges_.push_back({static_cast<std::uint32_t>(sparse_cols_), static_cast<std::uint32_t>(knots.size()),
                              static_cast<std::uint32_t>(middle)});
    }
    sparse_cols_ += knots.size() + (number.marks_missing ? 1 : 0);
  }
  for (size_t input = 0; input < input_count_; ++input) {
    const InputSpec& spec = schema.inputs[input];
    if (spec.kind != ColumnKind::category && spec.kind != ColumnKind::text) continue;
    lookups_.push_back({input, sparse_cols_, spec.categories.size(), spec.kind == ColumnKind::text});
    sparse_cols_ += spec.categories.size() + (spec.kind == ColumnKind::text ? 0 : 2);
  }
  block_first_col_ = sparse_cols_;
  if (!reads_block_directly()) sparse_cols_ += block_scale_.size();
}

std::vector<FeatureSource> Encoder::sources() const {
  using Role = FeatureSource::Role;
  std::vector<FeatureSource> all;
  all.reserve(dense_cols() + sparse_cols());
  for (const NumberCode& number : numbers_) {
    all.push_back({.source = number.source,
                   .period = number.period,
                   .scale = number.scale,
                   .shift = -number.centre * number.scale});
  }
  for (size_t col = 0; col < block_shift_.size(); ++col) {
    all.push_back({.source = input_count_ + col, .scale = block_scale_[col], .shift = block_shift_[col]});
  }
  for (const NumberCode& number : numbers_) {
    for (size_t knot = 0; knot < number.knots.size(); ++knot) all.push_back({Role::knot, number.source, knot});
    if (number.marks_missing) all.push_back({Role::missing, number.source});
  }
  for (const Lookup& lookup : lookups_) {
    const Role role = lookup.is_text ? Role::word : Role::category;
    for (size_t item = 0; item < lookup.values; ++item) all.push_back({role, lookup.input, item});
    if (lookup.is_text) continue;
    all.push_back({Role::unseen, lookup.input});
    all.push_back({Role::missing, lookup.input});
  }
  for (size_t col = 0; col < sparse_cols_ - block_first_col_; ++col) {
    all.push_back({.source = input_count_ + col, .scale = block_scale_[col]});
  }
  return all;
}

/// Adds the number's sparse entries, moves `col` past its columns, and returns its dense feature.
template <class Sparse>
[[gnu::always_inline]] inline float Encoder::expand_number(const NumberCode& number, float x, size_t& col,
                                                           Sparse& sparse) const {
  if (std::isnan(x)) {
    if (number.marks_missing) sparse.add(col + number.knots.size(), 1);
    x = 0;
  } else if (!number.knots.empty()) {
    add_knot_weights(number.knots, x, col, sparse);
  }
  col += number.knots.size() + (number.marks_missing ? 1 : 0);
  return clips_ ? x / std::sqrt(1 + x * x * (1.0F / 9)) : x;
}

template <class Value>
void Encoder::encode_numbers(const Value& value_of, float* dense, SparseMatrix& sparse) const {
  size_t col = 0;
  for (const NumberCode& number : numbers_)
    *dense++ = expand_number(number, scaled(number, value_of(number.source)), col, sparse);
}

double Encoder::source_value(const Frame& frame, size_t row, size_t source) const {
  return source < input_count_ ? frame.columns[source].numbers[row]
                               : block_value(frame.block, row, source - input_count_);
}

void Encoder::encode_lookups(const Frame& frame, size_t row, SparseMatrix& sparse) const {
  for (const Lookup& lookup : lookups_) {
    const FrameColumn& column = frame.columns[lookup.input];
    if (!lookup.is_text) {
      const std::int32_t code = column.codes[row];
      sparse.add(lookup.first_col + (code >= 0 ? code : lookup.values + (code == FrameColumn::kMissing ? 1 : 0)), 1);
      continue;
    }
    const SparseView counts = column.counts.view().slice_rows(row, 1);
    const float total = std::accumulate(counts.values + counts.offsets[0], counts.values + counts.offsets[1], 0.0F);
    for (size_t i = counts.offsets[0]; i < counts.offsets[1]; ++i) {
      sparse.add(lookup.first_col + counts.indices[i], std::sqrt(counts.values[i] / total));
    }
  }
  if (block_first_col_ == sparse_cols_) return;
  const auto add = [&](size_t col, float x) {
    if (x != 0 && std::isfinite(x)) sparse.add(block_first_col_ + col, x * block_scale_[col]);
  };
  if (const auto* block = std::get_if<SparseView>(&frame.block.values)) {
    for (size_t i = block->offsets[row]; i < block->offsets[row + 1]; ++i) add(block->indices[i], block->values[i]);
  } else {
    for (size_t col = 0; col < block_scale_.size(); ++col)
      add(col, static_cast<float>(block_value(frame.block, row, col)));
  }
}

void Encoder::start_rows(size_t count, FeatureStore& store) const {
  store.dense.resize(count * numbers_.size());
  store.sparse.cols = sparse_cols_;
  store.sparse.offsets.resize(1);
  store.sparse.indices.clear();
  store.sparse.values.clear();
  const size_t entries = count * (2 * knot_ranges_.size() + lookups_.size());
  store.sparse.indices.reserve(entries);
  store.sparse.values.reserve(entries);
}

Features Encoder::view_of(size_t count, const FeatureStore& store) const {
  Features features{.rows = count, .sparse = store.sparse.view(), .knots = knot_ranges_};
  features.dense = MatrixView<const float>{store.dense.data(), count, dense_cols()};
  if (reads_block_directly()) {
    features.scale = block_scale_;
    features.shift = block_shift_;
  }
  return features;
}

Features Encoder::encode(const Frame& frame, size_t first, size_t count, FeatureStore& store) const {
  start_rows(count, store);
  for (size_t i = 0, row = first; i < count; ++i, ++row) {
    const auto value_of = [&](size_t source) { return source_value(frame, row, source); };
    encode_numbers(value_of, store.dense.data() + i * numbers_.size(), store.sparse);
    if (sparse_cols_ == 0) continue;
    encode_lookups(frame, row, store.sparse);
    store.sparse.end_row();
  }
  if (!reads_block_directly()) return view_of(count, store);

  const auto* sparse = std::get_if<SparseView>(&frame.block.values);
  if (sparse != nullptr) {  // a model of dense rows is given sparse ones
    store.dense.assign(count * dense_cols(), 0);
    for (size_t r = 0; r < count; ++r) {
      for (size_t i = sparse->offsets[first + r]; i < sparse->offsets[first + r + 1]; ++i) {
        store.dense[r * dense_cols() + sparse->indices[i]] = sparse->values[i];
      }
    }
  }
  if (const auto* doubles = std::get_if<MatrixView<const double>>(&frame.block.values)) {
    store.dense.resize(count * dense_cols());
    narrow(doubles->slice_rows(first, count), {store.dense.data(), count, dense_cols()});
  }
  Features features = view_of(count, store);
  if (const auto* floats = std::get_if<MatrixView<const float>>(&frame.block.values)) {
    features.dense = floats->slice_rows(first, count);
  } else if (const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&frame.block.values)) {
    features.dense = bytes->slice_rows(first, count);
  }
  return features;
}

Features Encoder::encode_compact(const Frame& frame, FeatureStore& store) const {
  if (numbers_.empty()) return encode(frame, 0, frame.rows, store);
  store.dense.resize(frame.rows * numbers_.size());
  // A task turns a tile that stays in the cache, however wide the table is.
  const size_t tile_cols = std::min(numbers_.size(), kWidestTile);
  const size_t tile_rows = kNumbersPerTask / tile_cols;
  const size_t across = ceil_div(numbers_.size(), tile_cols);
  parallel_for(ceil_div(frame.rows, tile_rows) * across, [&](size_t tile) {
    const size_t first_row = tile / across * tile_rows;
    const size_t first_col = tile % across * tile_cols;
    for (size_t i = first_col; i < std::min(first_col + tile_cols, numbers_.size()); ++i) {
      const NumberCode& number = numbers_[i];
      const float gap = most_entries(number) > 0 ? NAN : 0;
      for (size_t row = first_row; row < std::min(first_row + tile_rows, frame.rows); ++row) {
        const float x = scaled(number, source_value(frame, row, number.source));
        store.dense[row * numbers_.size() + i] = std::isnan(x) ? gap : x;
      }
    }
  });
  store.sparse = {.cols = sparse_cols_};
  for (size_t row = 0; sparse_cols_ > 0 && row < frame.rows; ++row) {
    encode_lookups(frame, row, store.sparse);
    store.sparse.end_row();
  }
  return view_of(frame.rows, store);
}

// Each task writes as far in as the rows before it could reach. The gaps that they leave are closed afterwards.
Features Encoder::expand(Features compact, FeatureStore& store) const {
  size_t most = 0;
  for (const NumberCode& number : numbers_) most += most_entries(number);
  if (most == 0 && (!clips_ || numbers_.empty())) return compact;
  const SparseView in = compact.sparse;
  const auto looked_up = [&](size_t rows) { return in.cols > 0 ? in.offsets[rows] : 0; };
  const auto start_of = [&](size_t row) { return row * most + looked_up(row); };
  SparseMatrix& out = store.expanded;
  grow(out.offsets, compact.rows + 1);
  grow(out.indices, start_of(compact.rows));
  grow(out.values, start_of(compact.rows));

  const size_t task_rows = ceil_div(kNumbersPerTask, numbers_.size());
  parallel_blocks(compact.rows, task_rows, [&](size_t first, size_t count) {
    EntryWriter writer{out.indices.data(), out.values.data(), start_of(first)};
    float* x = &store.dense[first * numbers_.size()];
    for (size_t row = first; row < first + count; ++row) {
      size_t col = 0;
      for (const NumberCode& number : numbers_) {
        *x = expand_number(number, *x, col, writer);
        ++x;
      }
      for (size_t i = looked_up(row); i < looked_up(row + 1); ++i) writer.add(in.indices[i], in.values[i]);
      out.offsets[row + 1] = writer.end;
    }
  });
  for (size_t first = 0; first < compact.rows; first += task_rows) {
    const size_t end = std::min(first + task_rows, compact.rows);
    const size_t gap = start_of(first) - out.offsets[first];
    if (gap == 0) continue;
    const auto close = [&](auto* entries) {
      std::copy(entries + start_of(first), entries + out.offsets[end], entries + out.offsets[first]);
    };
    close(out.indices.data());
    close(out.values.data());
    for (size_t row = first; row < end; ++row) out.offsets[row + 1] -= gap;
  }
  compact.sparse = {out.offsets.data(), out.indices.data(), out.values.data(), compact.rows, in.cols};
  return compact;
}

Features Encoder::encode(MatrixView<const float> values, FeatureStore& store) const {
  if (!lookups_.empty()) refuse("this model reads categories or text, so give it a Table rather than a matrix");
  start_rows(values.rows, store);
  for (size_t row = 0; row < values.rows; ++row) {
    encode_numbers([&](size_t source) -> double { return values(row, source); },
                   store.dense.data() + row * numbers_.size(), store.sparse);
    if (sparse_cols_ == 0) continue;
    if (block_first_col_ < sparse_cols_) {
      const Frame frame{.block = {values.slice_cols(input_count_, block_scale_.size())}};
      encode_lookups(frame, row, store.sparse);
    }
    store.sparse.end_row();
  }
  Features features = view_of(values.rows, store);
  if (reads_block_directly()) features.dense = values.slice_cols(input_count_, dense_cols());
  return features;
}

}  // namespace spinet
