// Fills the empty cells of a table with a machine's likeliest values.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/threads.h"
#include "core/watch.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "pipeline/boltzmann_estimator.h"

namespace spinet {
namespace {

/// Adds a source's values, likeliest first.
void add_guesses(const UnitCodec& codec, size_t source, size_t column, const float* means,
                 std::vector<Guess>& guesses) {
  const size_t values = codec.values(source);
  if (values == 0) guesses.push_back({column, codec.real_cell(source, *means)});
  for (size_t value = 0; value < values; ++value) {
    const double on = std::clamp(means[values > 2 ? value : 0], 0.0F, 1.0F);
    guesses.push_back({column, codec.cell(source, value), values == 1 ? 1 : (values == 2 && value == 0 ? 1 - on : on)});
  }
  std::stable_sort(guesses.end() - static_cast<std::ptrdiff_t>(values), guesses.end(),
                   [](const Guess& a, const Guess& b) { return a.probability > b.probability; });
}

/// Writes each cell's likeliest value into a copy of the probes.
class FilledTable {
 public:
  FilledTable(const Schema& schema, const Table& probes, const Frame& frame)
      : frame_(frame), table_(probes), block_(std::make_shared<Matrix<float>>(frame.rows, schema.block_cols)) {
    if (schema.block_cols > 0 && probes.block.cols() == 0) table_.columns.clear();  // they became the block
    const ColumnLookup lookup(table_);
    for (const InputSpec& input : schema.inputs) places_.push_back(lookup.require(input.name, "the model"));
    for (size_t col = 0; col < schema.block_cols; ++col) places_.push_back(table_.columns.size() + col);
    if (schema.block_cols == 0) return;
    for_each_block_row(frame.block, 0, frame.rows,
                       [&](size_t row, auto values) { std::ranges::copy(values, block_->row(row)); });
    table_.block = {std::as_const(*block_).view(), schema.block_shape, block_};
  }

  size_t column_of(size_t source) const { return places_[source]; }

  Table finish(std::span<const std::vector<Guess>> guesses) && {
    std::vector<std::vector<std::pair<size_t, const Listing::Cell*>>> cells(table_.columns.size());
    for (size_t row = 0; row < guesses.size(); ++row) {
      for (size_t i = 0; i < guesses[row].size(); ++i) {
        const Guess& guess = guesses[row][i];
        if (i > 0 && guesses[row][i - 1].column == guess.column) continue;
        if (guess.column < cells.size()) {
          cells[guess.column].emplace_back(row, &guess.value);
        } else {
          (*block_)(row, guess.column - cells.size()) = static_cast<float>(std::get<double>(guess.value));
        }
      }
    }
    for (size_t source = 0; source < frame_.columns.size(); ++source) {
      if (!cells[places_[source]].empty()) fill_column(source, cells[places_[source]]);
    }
    return std::move(table_);
  }

 private:
  void fill_column(size_t source, std::span<const std::pair<size_t, const Listing::Cell*>> cells) {
    Column& column = table_.columns[places_[source]];
    if (std::holds_alternative<double>(*cells[0].second)) {
      const std::span<const double> numbers = frame_.columns[source].numbers;
      column = {column.name, {numbers.begin(), numbers.end()}};
      for (const auto& [row, cell] : cells) column.numbers[row] = std::get<double>(*cell);
      return;
    }
    Column storage;
    const Column& text = as_text(column, storage);
    std::vector<std::string> texts(frame_.rows);
    for (size_t row = 0; row < texts.size(); ++row) {
      if (text.codes[row] != Column::kEmpty) texts[row] = text.levels[text.codes[row]];
    }
    for (const auto& [row, cell] : cells) texts[row] = std::get<std::string>(*cell);
    column = text_column(column.name, texts);
  }

  const Frame& frame_;
  Table table_;
  std::shared_ptr<Matrix<float>> block_;
  std::vector<size_t> places_;
};

/// A category that training never saw says nothing to the machine, but it is no empty cell.
bool is_unseen(const Frame& frame, size_t source, size_t row) {
  return source < frame.columns.size() && !frame.columns[source].codes.empty() &&
         frame.columns[source].codes[row] == FrameColumn::kUnseen;
}

}  // namespace

Filling fill(const Model& model, const Table& probes, const Run& run) {
  const BoltzmannEstimator& estimator = BoltzmannEstimator::of(model);
  const UnitCodec& codec = estimator.codec();
  return watched(run, "filling in", [&] {
    const Frame frame = spinet::bind(model.pipeline().schema, probes, run);
    const boltzmann::Samples samples = codec.encode(frame, 0, frame.rows);
    FilledTable filled(model.pipeline().schema, probes, frame);
    std::vector<std::vector<Guess>> guesses(frame.rows);
    std::atomic<bool> exact = true;
    parallel_for(frame.rows, [&](size_t row) {
      if (samples.has_gaps[row] == 0) return;
      const std::vector<float> given = samples.fetch(row);
      std::vector<float> means = given;
      if (!boltzmann::infer_means(estimator.machine(), means, {}, Random(run.seed, "fill"))) exact = false;
      for (size_t source = 0; source < codec.codes().size(); ++source) {
        const size_t unit = codec.codes()[source].first;
        if (!std::isnan(given[unit]) || is_unseen(frame, source, row)) continue;
        add_guesses(codec, source, filled.column_of(source), &means[unit], guesses[row]);
      }
    });
    Table table = std::move(filled).finish(guesses);
    return Filling{std::move(table), std::move(guesses), exact};
  });
}

}  // namespace spinet
