#pragma once

#include <optional>
#include <span>
#include <string>

#include "console.h"
#include "spinet/csv_writer.h"
#include "spinet/model.h"
#include "spinet/output_file.h"

// Rows that a Boltzmann machine drew or filled in. A block's columns follow the named ones.
namespace spinet::cli {

std::vector<std::string> column_names(const Table& table);

void write_cells(const Table& table, std::size_t row, CsvWriter& out);
Json cells_json(const Table& table, std::size_t row);

/// Moves `text` to the file once there is enough of it.
void drain(std::string& text, OutputFile& file);

bool names_png(const std::string& path);

/// A PNG sheet with a picture for each row. `width` shapes rows that did not come as images.
std::string table_sheet(const Model& model, std::span<const Table> tables, std::optional<std::size_t> width);

}  // namespace spinet::cli
