#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/option.h"

namespace spinet {

/// `unsupervised` belongs to a model of the rows themselves, and cannot be asked for.
enum class Task { classification, regression, unsupervised };
constexpr auto names_of(Task /*tag*/) {
  return std::to_array<std::string_view>({"classification", "regression", "unsupervised"});
}

/// Where day, month and year stand in a date such as 01/02/03.
enum class DateOrder { dmy, mdy, ymd };
constexpr auto names_of(DateOrder /*tag*/) { return std::to_array<std::string_view>({"dmy", "mdy", "ymd"}); }

/// The part that each column plays. A column is given by name or, in a file with no header, by 1-based position.
struct ColumnOptions {
  std::vector<std::string> target;  ///< Unset: the labels that came with the file.
  std::optional<Task> task;         ///< Unset: inferred from the target.
  /// The labels in the order of the model's outputs, also those that only later data will have. Unset: the target's.
  std::vector<std::string> classes;
  std::vector<std::string> ignore;
  std::string weight;    ///< A column of row weights.
  std::string split_by;  ///< Rows that agree in this column stay on one side of the validation split.
  std::string order_by;  ///< Validate on the rows that are latest in this column.

  // Columns named here are used, and as this kind, whatever they look like.
  std::vector<std::string> numbers;  ///< A cell that is no number is missing.
  std::vector<std::string> categories;
  std::vector<std::string> dates;  ///< A cell that is no date is missing.
  std::vector<std::string> text;   ///< Free text, which becomes word counts.

  std::optional<DateOrder> date_order;        ///< Unset: the one order that fits all of a column's dates.
  std::optional<std::size_t> max_categories;  ///< The most frequent values of a column are kept. Unset: 100,000.
  std::optional<std::size_t> max_words;       ///< The words in the most rows of a text column are kept. Unset: 100,000.
  bool word_pairs = false;                    ///< Count pairs of neighbouring words too.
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
