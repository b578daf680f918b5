#include "data/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/levels.h"
#include "data/recognize.h"

namespace spinet {
namespace {

/// Up to this many distinct integers are classes, if they repeat.
constexpr size_t kFewClasses = 20;

/// A text target's numbers, if it holds nothing else but marks for missing values.
std::optional<Converted> numbers_of_target(const Table& table, const Column& column, std::optional<Task> task) {
  if (!column.is_numeric()) {
    std::vector<std::uint32_t> rows(column.codes.size());
    std::iota(rows.begin(), rows.end(), 0);
    const Census census = take_census(column, count_levels(column, rows),
                                      [&](std::string_view cell) { return !!parse_number(cell, table.layout.marks); });
    if (!task && census.is_mostly() && census.strays > 0 && (census.has_slips() || census.match_levels > kFewClasses)) {
      refuse(
          "{}: the target '{}' mostly holds numbers, but this cell is '{:.60}'. Correct it, or give --task "
          "classification",
          table.locate(first_row_of(column, census.first_stray)), column.name, column.levels[census.first_stray]);
    }
    if (census.matches == 0 || census.strays > 0) return std::nullopt;
  }
  return to_numbers(table, column, Strays::missing);
}

/// Each distinct number with its first row. Stops at one more than `limit`.
std::map<double, size_t> distinct_numbers(std::span<const double> numbers, size_t limit) {
  std::map<double, size_t> first_rows;
  std::array<bool, 256> seen{};  // spares the usual labels a search in the tree
  for (size_t row = 0; row < numbers.size() && first_rows.size() <= limit; ++row) {
    const double number = numbers[row];
    const bool is_small = number >= 0 && number < seen.size() && static_cast<int>(number) == number;
    if (std::isnan(number) || (is_small && std::exchange(seen[static_cast<int>(number)], true))) continue;
    first_rows.try_emplace(number, row);
  }
  return first_rows;
}

bool are_classes(const std::map<double, size_t>& values, const Table& table, const Column& column) {
  if (values.size() <= 1) return true;
  const size_t rows = table.rows();
  const bool whole =
      std::ranges::all_of(values, [](const auto& value) { return value.first == std::floor(value.first); });
  if (values.size() == 2) return whole || rows >= 10;
  if (!whole || values.size() > kMaxClasses) return false;
  if (values.size() <= kFewClasses && rows >= 2 * values.size()) return true;
  // More, or rarer, ones must be numbered like classes, and be called so or label images.
  const double first = values.begin()->first;
  const bool numbered = (first == 0 || first == 1) && values.rbegin()->first - first + 1 == values.size();
  const std::string name = fold_case(trim(column.name));
  const bool named = name == "label" || name == "class" || name == "category";
  return numbered && (named || table.block.shape.size() > 1);
}

std::vector<std::string> text_labels(const Column& column) {
  std::vector<bool> used(column.levels.size());
  for (const std::int32_t code : column.codes) {
    if (code != Column::kEmpty) used[code] = true;
  }
  std::set<std::string_view> labels;
  for (size_t level = 0; level < used.size() && labels.size() <= kMaxClasses; ++level) {
    if (used[level] && !trim(column.levels[level]).empty()) labels.insert(trim(column.levels[level]));
  }
  return {labels.begin(), labels.end()};
}

TargetSpec with_currencies(TargetSpec target, const Table& table, std::span<const Column* const> columns) {
  for (const Column* column : columns) {
    if (const std::string_view sign = currency_of(table, *column); !sign.empty())
      target.currencies[column->name] = sign;
  }
  return target;
}

}  // namespace

std::vector<const Column*> find_targets(const Table& table, const ColumnOptions& options) {
  std::vector<const Column*> columns;
  for (const std::string& name : options.target) {
    const Column* column = &require_column(table, name, "--target");
    if (std::ranges::find(columns, column) != columns.end()) refuse("--target names '{}' twice", column->name);
    columns.push_back(column);
  }
  if (!columns.empty()) return columns;
  if (const Column* labels = find_column(table, "label")) return {labels};
  if (table.layout.format == FileFormat::arff && !table.columns.empty()) return {&table.columns.back()};  // as in Weka
  if (table.columns.empty()) refuse("{} has no labels; give a file of them with --labels", table.source);
  refuse("say which column to predict with --target. The columns of {} are {}", table.source,
         ColumnLookup(table).list_names());
}

TargetSpec infer_target(const Table& table, const ColumnOptions& options) {
  check_lengths(table);
  if (options.task == Task::unsupervised)
    refuse("--task is classification or regression; to learn without a target, choose another --model");
  const std::vector<const Column*> columns = find_targets(table, options);
  if (table.rows() == 0) refuse("{} has no rows to learn from", table.source);
  TargetSpec target{.task = Task::regression, .task_inferred = !options.task};
  for (const Column* column : columns) target.names.push_back(column->name);
  if (columns.size() > 1 && options.task == Task::classification) {
    refuse("classification takes one target, but --target names {}", columns.size());
  }
  if (columns.size() > 1 || options.task == Task::regression) {
    if (!options.classes.empty()) refuse("--classes is for classification, but the task is regression");
    return with_currencies(std::move(target), table, columns);
  }

  const Column& column = *columns[0];
  if (!options.classes.empty()) {
    target.labels = options.classes;
    if (std::set<std::string_view>(target.labels.begin(), target.labels.end()).size() < target.labels.size()) {
      refuse("--classes names a class twice");
    }
  } else if (const auto converted = numbers_of_target(table, column, options.task)) {
    const auto values = distinct_numbers(converted->numbers, kMaxClasses);
    if (!options.task && !are_classes(values, table, column)) return with_currencies(std::move(target), table, columns);
    for (const auto& [value, row] : values) target.labels.emplace_back(trim(cell_text(column, row)));
  } else {
    target.labels = text_labels(column);
  }
  target.task = Task::classification;
  if (target.labels.empty()) refuse("{}: the target '{}' is empty in every row", table.source, column.name);
  if (target.labels.size() == 1) {
    refuse("{}: the target '{}' has only one class, '{:.60}'; there must be at least two to tell apart", table.source,
           column.name, target.labels[0]);
  }
  if (target.labels.size() > kMaxClasses) {
    refuse("{}: the target '{}' has more than {} different values, the limit for classes; is it the right column?",
           table.source, column.name, kMaxClasses);
  }
  return target;
}

std::vector<ColumnSummary> summarize(const TargetSpec& target) {
  const bool unsupervised = target.task == Task::unsupervised;
  std::string detail(unsupervised ? "names the rows" : name_of(target.task));
  const bool could_be_either = !unsupervised && (target.task == Task::regression || parse_double(target.labels[0]));
  if (target.task_inferred) detail += could_be_either && target.names.size() == 1 ? " (inferred; see --task)" : "";
  if (target.task == Task::classification) {
    detail += fmt::format(", {} classes: {}", target.labels.size(), quote_some(target.labels, 4));
  }
  std::vector<ColumnSummary> lines;
  lines.reserve(target.names.size());
  for (const std::string& name : target.names) lines.push_back({.name = name, .kind = "target", .detail = detail});
  return lines;
}

}  // namespace spinet
