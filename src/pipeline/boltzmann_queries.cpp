#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "core/threads.h"
#include "core/watch.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "pipeline/boltzmann_estimator.h"

namespace spinet {
namespace {

/// One row of the model's columns, empty but for the clamped cells.
std::vector<float> clamped_row(const Schema& schema, const UnitCodec& codec, std::span<const std::string> items) {
  std::vector<std::string> names;
  for (size_t source = 0; source < codec.codes().size(); ++source) names.push_back(codec.source_name(source));
  const ColumnLookup lookup(names, "the model");
  std::vector<std::string> cells(names.size());
  for (const std::string_view item : items) {
    size_t mark = item.find('=');  // both a name and a value may hold one
    while (mark != item.npos && item.find('=', mark + 1) != item.npos && !lookup.find(item.substr(0, mark)))
      mark = item.find('=', mark + 1);
    if (mark == item.npos || trim(item.substr(mark + 1)).empty()) refuse("--clamp: expected COL=VALUE, got '{}'", item);
    std::string& cell = cells[lookup.require(item.substr(0, mark), "--clamp")];
    if (!cell.empty()) refuse("--clamp names '{}' twice", item.substr(0, mark));
    cell = trim(item.substr(mark + 1));
  }

  Table table{.source = "--clamp"};
  std::vector<float> block(schema.block_cols);
  for (size_t source = 0; source < names.size(); ++source) {
    if (source < codec.named_sources()) {
      table.columns.push_back(text_column(names[source], {&cells[source], 1}));
    } else {
      block[source - codec.named_sources()] = static_cast<float>(parse_double(cells[source]).value_or(NAN));
    }
  }
  if (!block.empty()) table.block.values = MatrixView<const float>{block.data(), 1, block.size()};
  std::vector<float> row(codec.units().size());
  codec.encode(spinet::bind(schema, table, {}), 0, 1).fetch(boltzmann::all_rows(1), {row.data(), 1, row.size()});
  for (size_t source = 0; source < names.size(); ++source) {
    if (cells[source].empty() || !std::isnan(row[codec.codes()[source].first])) continue;
    const bool has_list = source < codec.named_sources() && !schema.inputs[source].categories.empty();
    refuse("--clamp: column '{}' has no value '{}'{}", names[source], cells[source],
           has_list ? "; it has " + quote_some(schema.inputs[source].categories, 10) : "");
  }
  return row;
}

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

bool is_boltzmann(const Model& model) {
  return dynamic_cast<const BoltzmannEstimator*>(model.pipeline().estimator.get()) != nullptr;
}

std::vector<Option> options_of(SampleOptions& options) {
  return {option("count", "N", options.count, "Rows to draw (default 16)"),
          option("clamp", "COL=VALUE,...", options.clamp, "Hold these columns, and draw the others given them"),
          option("sweeps", "N", options.sweeps,
                 "Gibbs sweeps for each row (default: exact draws if the machine is small, else 2000)")};
}

Table sample(const Model& model, const SampleOptions& options, const Run& run) {
  constexpr size_t kMostCells = size_t{1} << 29;
  const BoltzmannEstimator& estimator = BoltzmannEstimator::of(model);
  const size_t most = kMostCells / padded(estimator.codec().units().size());
  if (options.count == 0 || options.count > most)
    refuse("--count must be from 1 to {} for this model, not {}", most, options.count);
  if (options.sweeps == 0U) refuse("--sweeps must be at least 1, not 0");
  const Schema& schema = model.pipeline().schema;
  return watched(run, "sampling", [&] {
    const Matrix<float> rows =
        boltzmann::draw_rows(estimator.machine(), clamped_row(schema, estimator.codec(), options.clamp), options.count,
                             options.sweeps, Random(run.seed, "sample"));
    return estimator.codec().decode(rows.view(), schema.block_shape);
  });
}

Filling fill(const Model& model, const Table& probes, const Run& run) {
  const BoltzmannEstimator& estimator = BoltzmannEstimator::of(model);
  const UnitCodec& codec = estimator.codec();
  return watched(run, "filling in", [&] {
    const Frame frame = spinet::bind(model.pipeline().schema, probes, run);
    const boltzmann::Samples samples = codec.encode(frame, 0, frame.rows);
    FilledTable filled(model.pipeline().schema, probes, frame);
    std::vector<std::vector<Guess>> guesses(frame.rows);
    std::atomic<bool> exact = true;
    parallel_for(frame.rows, [&](size_t index) {
      if (samples.has_gaps[index] == 0) return;
      const auto row = static_cast<std::uint32_t>(index);
      std::vector<float> given(codec.units().size());
      samples.fetch({&row, 1}, {given.data(), 1, given.size()});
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

std::vector<double> log_likelihoods(const Model& model, const Table& table, const Run& run) {
  const BoltzmannEstimator& estimator = BoltzmannEstimator::of(model);
  return watched(run, "evaluating", [&] { return estimator.likelihood(model.pipeline().schema, table, run).rows; });
}

std::vector<std::string> unit_names(const Model& model) { return BoltzmannEstimator::of(model).unit_names(); }

std::vector<Coupling> couplings(const Model& model) { return BoltzmannEstimator::of(model).couplings(); }

std::pair<double, double> pixel_range(const Model& model) {
  std::pair<double, double> range{INFINITY, -INFINITY};
  for (const UnitCode& code : BoltzmannEstimator::of(model).codec().codes()) {
    const double spread = code.kind == UnitCode::Kind::gaussian ? code.high - code.low : 0;
    range = {std::min(range.first, code.low - spread / 2), std::max(range.second, code.high + spread / 2)};
  }
  return range;
}

}  // namespace spinet
