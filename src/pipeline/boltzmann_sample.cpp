// Draws rows from a machine, given the cells that are clamped.

#include <cmath>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"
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
  std::vector<float> row = codec.encode(spinet::bind(schema, table, {}), 0, 1).fetch(0);
  for (size_t source = 0; source < names.size(); ++source) {
    if (cells[source].empty() || !std::isnan(row[codec.codes()[source].first])) continue;
    const bool has_list = source < codec.named_sources() && !schema.inputs[source].categories.empty();
    refuse("--clamp: column '{}' has no value '{}'{}", names[source], cells[source],
           has_list ? "; it has " + quote_some(schema.inputs[source].categories, 10) : "");
  }
  return row;
}

}  // namespace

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
  check_repeats("sweeps", options.sweeps);
  require_memory(static_cast<double>(options.count * padded(estimator.codec().units().size()) * sizeof(float)),
                 "the sample", "use a smaller --count");
  const Schema& schema = model.pipeline().schema;
  return watched(run, "sampling", [&] {
    const Matrix<float> rows =
        boltzmann::draw_rows(estimator.machine(), clamped_row(schema, estimator.codec(), options.clamp), options.count,
                             options.sweeps, Random(run.seed, "sample"));
    return estimator.codec().decode(rows.view(), schema.block_shape);
  });
}

}  // namespace spinet
