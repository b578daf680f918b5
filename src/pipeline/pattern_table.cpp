#include "pipeline/pattern_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/levels.h"
#include "data/narrow.h"
#include "formats/bit_rows.h"

namespace spinet {
namespace {

/// Of one row, without the channels of a colour image.
std::vector<size_t> pixel_shape(const Block& block) {
  if (block.shape.size() < 2) return {block.cols()};
  const bool has_channels = block.shape.size() == 3 && block.shape[2] <= 4;
  return {block.shape.begin(), block.shape.end() - (has_channels ? 1 : 0)};
}

size_t pixel_count(const Block& block) {
  return pixel_shape(block).size() < block.shape.size() ? block.cols() / block.shape.back() : block.cols();
}

/// The column called "label", or else the only one with text.
std::optional<size_t> guess_label_column(const Table& table, const std::vector<bool>& ignored) {
  if (const auto named = ColumnLookup(table).find_name("label"); named && !ignored[*named]) return named;
  std::optional<size_t> found;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    if (ignored[i] || column.is_numeric()) continue;
    // Mostly 0 and 1 make a column of pixels, with a slip that gets its own error.
    const auto is_pixel = [](const std::string& cell) { return cell == "0" || cell == "1" || cell == "-1"; };
    if (2 * std::ranges::count_if(column.levels, is_pixel) >= std::ssize(column.levels)) continue;
    if (found) {
      refuse(
          "{}: columns '{}' and '{}' both hold text. Name the labels with --target, and any other text with --ignore",
          table.source, table.columns[*found].name, column.name);
    }
    found = i;
  }
  return found;
}

Block bits_of_columns(std::span<const std::span<const double>> columns, std::span<const std::string> names,
                      const Table& table, const Run& run) {
  constexpr size_t kRows = 16;  // taken from each column at once, which is two cache lines
  BitRows bits({columns.size()});
  bits.reserve(table.rows());
  Matrix<float> cells = padded_matrix(kRows, columns.size());
  for (size_t first = 0; first < table.rows(); first += kRows) {
    const size_t count = std::min(kRows, table.rows() - first);
    for (size_t c = 0; c < columns.size(); ++c) {
      for (size_t r = 0; r < count; ++r) cells(r, c) = static_cast<float>(columns[c][first + r]);
    }
    for (size_t r = 0; r < count; ++r) {
      const size_t c = bits.add_numbers(cells.view()[r]);
      if (c == columns.size()) continue;
      refuse("{}: column '{}' {}", table.locate(first + r), names[c], bits.explain(columns[c][first + r]));
    }
  }
  return std::move(bits).finish(table.source, run);
}

Block bits_of_table(const Schema& schema, const Table& table, const Run& run) {
  std::vector<std::span<const double>> columns;
  std::vector<std::string> names;
  if (!schema.inputs.empty()) {
    const Frame frame = spinet::bind(schema, table, run);
    for (const FrameColumn& column : frame.columns) columns.push_back(column.numbers);
    for (const InputSpec& input : schema.inputs) names.push_back(input.name);
    return bits_of_columns(columns, names, table, run);
  }
  // The memory's pixels have no names: they are the columns of numbers, in order.
  for (const Column& column : table.columns) {
    if (!column.is_numeric() || column.name == "label" || std::ranges::count(schema.targets, column.name) > 0) continue;
    columns.emplace_back(column.numbers);
    names.push_back(column.name);
  }
  if (columns.size() != schema.block_cols) {
    refuse("the memory's patterns have {} pixels, but {} has {} of numbers", schema.block_cols, table.source,
           counted(columns.size(), "column"));
  }
  return bits_of_columns(columns, names, table, run);
}

Block bits_of_block(const Table& table, const Run& run) {
  Block block = narrowed(table.block);
  if (std::holds_alternative<BitView>(block.values)) return block;
  if (std::holds_alternative<SparseView>(block.values)) {
    refuse("{} holds sparse rows; a Hopfield memory takes a table, images or text grids", table.source);
  }
  BitRows bits(block.shape.size() > 1 ? block.shape : pixel_shape(block));
  bits.reserve(block.rows());
  if (const auto* bytes = std::get_if<MatrixView<const std::uint8_t>>(&block.values)) {
    for (size_t r = 0; r < bytes->rows; ++r) bits.add_image((*bytes)[r]);
    return std::move(bits).finish(table.source, run);
  }
  const auto floats = std::get<MatrixView<const float>>(block.values);
  for (size_t r = 0; r < floats.rows; ++r) {
    const size_t c = bits.add_floats(floats[r]);
    if (c < floats.cols) refuse("{}: pixel {} {}", table.locate(r), c, bits.explain(floats(r, c)));
  }
  return std::move(bits).finish(table.source, run);
}

}  // namespace

Schema infer_pattern_schema(const Table& table, const ColumnOptions& options, const Run& run) {
  if (options.target.size() > 1) refuse("--target names the one column of labels, not {}", options.target.size());
  const ColumnLookup lookup(table);
  std::vector<bool> ignored(table.columns.size());
  for (const std::string& name : options.ignore) ignored[lookup.require(name, "--ignore")] = true;
  const std::optional<size_t> label =
      options.target.empty() ? guess_label_column(table, ignored) : lookup.require(options.target[0], "--target");
  Schema schema{.block_cols = pixel_count(table.block), .layout = table.layout};
  if (table.block.shape.size() > 1) schema.block_shape = pixel_shape(table.block);
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const std::string& name = table.columns[i].name;
    if (i == label) {
      schema.targets = {name};
      schema.summary.push_back({name, "label", ""});
    } else if (ignored[i]) {
      schema.summary.push_back({name, summary_words::kLeftOut, "ignored"});
    } else if (schema.block_cols == 0) {
      schema.inputs.push_back({name});
    } else {
      refuse("{}: column '{}' holds no pixels; name it with --target or --ignore", table.source, name);
    }
  }
  if (label && options.target.empty() && schema.block_cols == 0) {
    run.notice(fmt::format("took column '{}' as the labels; --target names another", schema.targets[0]));
  }
  if (table.layout.format == FileFormat::csv && schema.block_cols > 0 && !table.layout.names.empty()) {
    // The reader has packed the columns of a wide file, which keep their names.
    for (const std::string& name : table.layout.names) {
      if (std::ranges::count(table.columns, name, &Column::name) == 0) schema.inputs.push_back({name});
    }
    if (schema.inputs.size() == schema.block_cols) {
      schema.block_cols = 0;
    } else {
      schema.inputs.clear();
    }
  }
  const size_t pixels = schema.block_cols + schema.inputs.size();
  if (pixels == 0) refuse("{} has no pixels, only a label", table.source);
  const std::string shape = fmt::format("{}", fmt::join(schema.block_shape, " x "));
  schema.summary.push_back({"pixels", "units", shape.empty() ? fmt::to_string(pixels) : shape});
  return schema;
}

bool on_is_black(const Schema& schema, FileFormat probes) {
  const FileFormat first = schema.layout.format;
  return first == FileFormat::pbm || (first != FileFormat::png && probes == FileFormat::pbm);
}

hopfield::Patterns bind_patterns(const Schema& schema, const Table& table, const Run& run) {
  Block block = table.block.cols() > 0 ? bits_of_block(table, run) : bits_of_table(schema, table, run);
  if (block.shape.size() > 1 && schema.block_shape.size() > 1 && block.shape != schema.block_shape) {
    refuse("the memory's patterns are {} pixels (height x width), but those of {} are {}",
           fmt::join(schema.block_shape, " x "), table.source, fmt::join(block.shape, " x "));
  }
  if (const size_t pixels = schema.block_cols + schema.inputs.size(); block.cols() != pixels) {
    refuse("the memory's patterns have {} pixels, but those of {} have {}", pixels, table.source, block.cols());
  }
  hopfield::Patterns patterns{std::get<BitView>(block.values), std::move(block.owner)};
  // A picture must give the same pattern in either format. The memory's first file says whether black or white is on.
  const FileFormat given = table.layout.format;
  const bool is_picture = given == FileFormat::pbm || given == FileFormat::png;
  const bool black_is_on = given == FileFormat::pbm && std::holds_alternative<BitView>(table.block.values);
  if (!is_picture || black_is_on == on_is_black(schema, given)) return patterns;
  Matrix<std::uint64_t> negatives(patterns.size(), patterns.words());
  for (size_t k = 0; k < patterns.size(); ++k) {
    std::ranges::copy(patterns[k], negatives.row(k));
    invert_bits(negatives.view()[k], patterns.pixels());
  }
  return hopfield::own_patterns(std::move(negatives), patterns.pixels());
}

void require_whole(const hopfield::Patterns& patterns, const Schema& schema, const Table& table,
                   std::string_view purpose) {
  for (size_t row = 0; patterns.bits.known != nullptr && row < patterns.size(); ++row) {
    const Pattern pattern = patterns.copy(row);
    for (size_t i = 0; !pattern.known.empty(); ++i) {
      if (pattern.is_known(i)) continue;
      const bool named = !schema.inputs.empty() && table.block.cols() == 0;
      refuse("{}: {} is unknown, and only whole patterns can be {}. Fill it in, or give this row to spinet recall",
             table.locate(row), named ? fmt::format("column '{}'", schema.inputs[i].name) : fmt::format("pixel {}", i),
             purpose);
    }
  }
}

std::vector<std::string> bind_pattern_labels(const Schema& schema, const Table& table) {
  const ColumnLookup lookup(table);
  std::optional<size_t> index = schema.targets.empty() ? std::nullopt : lookup.find_name(schema.targets[0]);
  if (!index && (table.block.cols() > 0 || schema.inputs.empty())) index = lookup.find_name("label");
  std::vector<std::string> labels;
  if (!index) return labels;
  Column storage;
  const Column& text = as_text(table.columns[*index], storage);
  for (const std::int32_t code : text.codes) labels.emplace_back(code == Column::kEmpty ? "" : trim(text.levels[code]));
  return labels;
}

}  // namespace spinet
