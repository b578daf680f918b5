#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "spinet/read.h"
#include "support/files.h"

namespace spinet::testing {

inline Table read_bytes(std::string_view bytes, const ReadOptions& options = {}, const Run& run = {}) {
  const TempFolder folder;
  return read_table(folder.write("data", bytes), options, run);
}

inline std::vector<std::string> text_of(const Column& column) {
  std::vector<std::string> cells;
  for (const std::int32_t code : column.codes) cells.push_back(code == Column::kEmpty ? "" : column.levels[code]);
  return cells;
}

/// Numbers in round brackets and text in square ones: "x(1|2) y[a|b]".
inline std::string shown(const Table& table) {
  std::vector<std::string> columns;
  for (const Column& c : table.columns) {
    columns.push_back(c.is_numeric() ? fmt::format("{}({})", c.name, fmt::join(c.numbers, "|"))
                                     : fmt::format("{}[{}]", c.name, fmt::join(text_of(c), "|")));
  }
  return fmt::format("{}", fmt::join(columns, " "));
}

inline std::string shown(std::string_view bytes, const ReadOptions& options = {}) {
  return shown(read_bytes(bytes, options));
}

/// Options as a model trained on `table` gives them.
inline ReadOptions trained_on(const Table& table, const std::string& target) {
  ExpectedColumns expected{.layout = table.layout, .targets = {target}};
  for (const Column& c : table.columns) {
    if (c.name != target) (c.is_numeric() ? expected.numbers : expected.text).push_back(c.name);
  }
  return {.expected = expected};
}

}  // namespace spinet::testing
