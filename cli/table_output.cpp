#include "table_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "output_guards.h"
#include "spinet/boltzmann.h"
#include "spinet/error.h"
#include "spinet/image_sheet.h"

namespace spinet::cli {
namespace {

/// The library hands blocks back as floats. Any other is one that the model does not read.
MatrixView<const float> float_block(const Table& table) {
  const auto* floats = std::get_if<MatrixView<const float>>(&table.block.values);
  return floats != nullptr ? *floats : MatrixView<const float>();
}

std::string_view text_at(const Column& column, std::size_t row) {
  return column.codes[row] == Column::kEmpty ? std::string_view() : column.levels[column.codes[row]];
}

std::vector<std::size_t> picture_shape(const Table& table, std::size_t pixels, std::optional<std::size_t> width) {
  if (!width && table.block.shape.size() > 1) return table.block.shape;
  const std::size_t side = width.value_or(std::lround(std::sqrt(pixels)));
  if (side == 0 || pixels % side != 0 || (!width && side * side != pixels)) {
    throw InputError(fmt::format("a picture needs a --width that divides the {} values of a row", pixels));
  }
  return {pixels / side, side};
}

void append_shades(const Model& model, const Table& table, std::vector<float>& shades) {
  const MatrixView<const float> block = float_block(table);
  std::vector<const Column*> columns;
  for (const std::string& name : block.cols > 0 ? std::vector<std::string>() : model.inputs()) {
    columns.push_back(&table.column(name));
    if (!columns.back()->is_numeric())
      throw InputError(fmt::format("a picture needs numbers, and column '{}' holds text; write CSV", name));
  }
  const std::size_t pixels = columns.size() + block.cols;
  const auto [black, white] = pixel_range(model);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (std::size_t i = 0; i < pixels; ++i) {
      const double value = block.cols > 0 ? block(row, i) : columns[i]->numbers[row];
      shades.push_back(static_cast<float>((value - black) / (white - black)));
    }
  }
}

}  // namespace

std::vector<std::string> column_names(const Table& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  for (std::size_t col = 0; col < float_block(table).cols; ++col) names.push_back(fmt::to_string(col + 1));
  return names;
}

void write_cells(const Table& table, std::size_t row, CsvWriter& out) {
  for (const Column& column : table.columns) {
    if (column.has_text()) {
      out.text(text_at(column, row));
    } else {
      out.number(column.numbers[row]);
    }
  }
  for (const float value : float_block(table)[row]) out.number(value);
}

Json cells_json(const Table& table, std::size_t row) {
  const auto number = [](double value) {
    return std::abs(value) < 1e15 && value == std::trunc(value) ? Json(std::llround(value)) : Json(value);
  };
  Json cells = Json::array();
  for (const Column& column : table.columns)
    cells.push_back(column.is_numeric() ? number(column.numbers[row]) : Json(text_at(column, row)));
  for (const float value : float_block(table)[row]) cells.push_back(number(value));
  return cells;
}

void drain(std::string& text, OutputFile& file) {
  constexpr std::size_t kEnoughBytes = 1 << 16;
  if (text.size() < kEnoughBytes) return;
  file.write(text);
  text.clear();
}

bool names_png(const std::string& path) { return extension_of(path) == ".png"; }

std::string table_sheet(const Model& model, std::span<const Table> tables, std::optional<std::size_t> width) {
  std::vector<float> shades;
  std::size_t rows = 0;
  for (const Table& table : tables) {
    append_shades(model, table, shades);
    rows += table.rows();
  }
  const std::size_t pixels = shades.size() / std::max<std::size_t>(rows, 1);
  return png_sheet({shades.data(), rows, pixels}, picture_shape(tables[0], pixels, width));
}

}  // namespace spinet::cli
