#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "data/schema.h"
#include "support/files.h"

namespace spinet::testing {

inline Column text(std::string name, const std::vector<std::string>& cells) {
  return text_column(std::move(name), cells);
}
inline Column numbers(std::string name, std::vector<double> cells) { return {std::move(name), std::move(cells)}; }

/// The cells `cell(0)`, `cell(1)` and so on.
template <class Cell>
auto cells_from(size_t count, const Cell& cell) {
  std::vector<decltype(cell(0))> cells;
  cells.reserve(count);
  for (size_t i = 0; i < count; ++i) cells.push_back(cell(i));
  return cells;
}

inline std::vector<std::uint32_t> all_rows(const Table& table) {
  std::vector<std::uint32_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Collects notices.
class ColumnsTest : public ::testing::Test {
 protected:
  Schema infer(const Table& table, const ColumnOptions& options = {}) {
    return infer_schema(table, all_rows(table), options.target, options, {}, run);
  }

  std::string notices;
  spinet::Run run{.on_notice = [this](std::string_view notice) { (notices += notice) += '\n'; }};
};

}  // namespace spinet::testing
