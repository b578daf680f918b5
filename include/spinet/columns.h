#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/option.h"

namespace spinet {

enum class Task { classification, regression };
constexpr auto names_of(Task /*tag*/) { return std::to_array<std::string_view>({"classification", "regression"}); }

/// The part that each column plays. A column is given by name or, in a file with no header, by 1-based position.
struct ColumnOptions {
  std::vector<std::string> target;  ///< Unset: the labels that came with the file.
  std::optional<Task> task;         ///< Unset: inferred from the target.
  std::vector<std::string> ignore;
  std::string weight;    ///< A column of row weights.
  std::string split_by;  ///< Rows that agree in this column stay on one side of the validation split.
  std::string order_by;  ///< Validate on the rows that are latest in this column.
};

/// The fields, by name.
std::vector<Option> options_of(ColumnOptions& options);

/// What was decided for one column, in words for people.
struct ColumnSummary {
  std::string name;
  std::string kind;    ///< Such as "number", "category", "target" or "left out".
  std::string detail;  ///< Such as "4 values, 12 missing".
};

}  // namespace spinet
