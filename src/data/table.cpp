#include "spinet/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "data/column_lookup.h"

namespace spinet {

Column text_column(std::string name, std::span<const std::string> cells) {
  Column column{.name = std::move(name)};
  std::unordered_map<std::string_view, std::int32_t> codes{{"", Column::kEmpty}};
  for (const std::string& cell : cells) {
    const auto [entry, is_new] = codes.try_emplace(cell, static_cast<std::int32_t>(column.levels.size()));
    if (is_new) column.levels.push_back(cell);
    column.codes.push_back(entry->second);
  }
  return column;
}

std::size_t Block::rows() const {
  return std::visit(
      [](const auto& view) -> std::size_t {
        if constexpr (requires { view.rows; }) return view.rows;
        return 0;
      },
      values);
}

std::size_t Block::cols() const {
  return std::visit(
      [](const auto& view) -> std::size_t {
        if constexpr (requires { view.cols; }) return view.cols;
        return 0;
      },
      values);
}

std::size_t Table::rows() const {
  return columns.empty() ? block.rows() : std::max(columns[0].numbers.size(), columns[0].codes.size());
}

const Column& Table::column(std::string_view name) const {
  return columns[ColumnLookup(*this).require(name, "column")];
}

std::string Table::locate(std::size_t row) const {
  const auto after = std::ranges::upper_bound(lines, row, {}, &LineMark::row);
  if (after == lines.begin()) return fmt::format("{}, row {}", source, first_row + row + 1);
  const LineMark& mark = *std::prev(after);
  return fmt::format("{}, line {}", files.empty() ? source : files[mark.file], mark.line + (row - mark.row));
}

}  // namespace spinet
