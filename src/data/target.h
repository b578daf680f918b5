#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/json.h"
#include "core/matrix.h"
#include "spinet/columns.h"
#include "spinet/run.h"
#include "spinet/table.h"

namespace spinet {

inline constexpr size_t kMaxClasses = 10'000;

/// What a model predicts. An unsupervised one needs no names or labels; it may keep those that name its rows.
struct TargetSpec {
  Task task = Task::classification;
  std::vector<std::string> names;   ///< One column for classification, one or more for regression.
  std::vector<std::string> labels;  ///< The classes as the file spells them, sorted (by value if they are numbers).
  bool task_inferred = false;
  size_t features = 0;                            ///< Unsupervised: the numbers that it answers with for each row.
  std::map<std::string, std::string> currencies;  ///< Regression: by name, the sign of each target that had one.

  size_t outputs() const {
    if (task == Task::unsupervised) return features;
    return task == Task::classification ? labels.size() : names.size();
  }
};

/// The targets of every row of a table.
struct TargetValues {
  static constexpr std::int32_t kNewClass = -1;  ///< A label that training never saw; no prediction of it is right.

  std::vector<std::uint32_t> rows;    ///< The rows that have a target, ascending. Other rows' entries mean nothing.
  std::vector<std::int32_t> classes;  ///< Classification: indices into the labels, or kNewClass.
  Matrix<double> numbers;             ///< Regression: a column for each target.
  std::vector<float> weights;         ///< Empty where no column of weights is named.
};

/// The columns that the options name, or else the labels that came with the file.
std::vector<const Column*> find_targets(const Table& table, const ColumnOptions& options);

/// Finds the target columns, the task and the labels. Refuses a target with one class.
TargetSpec infer_target(const Table& table, const ColumnOptions& options);

/// Reads the targets, and the weights if `weight` names a column. Counts the rows without a target in a notice.
/// Call it as `spinet::bind`: a bare `bind` with a string argument finds std::bind too.
TargetValues bind(const TargetSpec& target, const Table& table, const std::string& weight, const Run& run);

/// One line for each target column.
std::vector<ColumnSummary> summarize(const TargetSpec& target);

void to_json(Json& json, const TargetSpec& target);
void from_json(const Json& json, TargetSpec& target);

}  // namespace spinet
