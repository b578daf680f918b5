#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/errors.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "data/recognize.h"
#include "data/schema.h"

namespace spinet {
namespace {

/// What the options say about one column.
struct ColumnRole {
  bool is_target = false;
  std::string_view left_out_as;
  std::optional<ColumnKind> forced;

  bool is_input() const { return !is_target && left_out_as.empty(); }
};

std::vector<ColumnRole> assign_roles(const Table& table, std::span<const std::string> targets,
                                     const ColumnOptions& options) {
  const ColumnLookup lookup(table);
  std::vector<ColumnRole> roles(table.columns.size());
  for (const std::string& name : targets) roles[lookup.require(name, "--target")].is_target = true;
  const auto input_role = [&](const std::string& name, std::string_view flag) -> ColumnRole& {
    ColumnRole& role = roles[lookup.require(name, flag)];
    if (role.is_target) refuse("{} names the target '{}'; it is for the other columns", flag, name);
    return role;
  };
  const auto force = [&](const std::vector<std::string>& names, std::string_view flag, ColumnKind kind) {
    for (const std::string& name : names) {
      std::optional<ColumnKind>& forced = input_role(name, flag).forced;
      if (forced && forced != kind)
        refuse("column '{}' cannot be both {} and {}", name, name_of(*forced), name_of(kind));
      forced = kind;
    }
  };
  force(options.numbers, "--numbers", ColumnKind::number);
  force(options.categories, "--categories", ColumnKind::category);
  force(options.dates, "--dates", ColumnKind::date);
  // Validation, like later use, meets only new groups, so the group itself teaches nothing.
  if (!options.split_by.empty()) {
    if (ColumnRole& role = input_role(options.split_by, "--split-by"); !role.forced) role.left_out_as = "the groups";
  }
  if (!options.weight.empty()) input_role(options.weight, "--weight").left_out_as = "the row weights";
  for (const std::string& name : options.ignore) input_role(name, "--ignore").left_out_as = "ignored";
  return roles;
}

bool equals_target(const Column& column, const Column& target, std::span<const std::uint32_t> rows) {
  if (column.is_numeric() && target.is_numeric()) {
    return std::ranges::all_of(rows, [&](std::uint32_t row) { return column.numbers[row] == target.numbers[row]; });
  }
  return column.has_text() && target.has_text() && std::ranges::all_of(rows, [&](std::uint32_t row) {
           return column.codes[row] != Column::kEmpty && target.codes[row] != Column::kEmpty &&
                  trim(column.levels[column.codes[row]]) == trim(target.levels[target.codes[row]]);
         });
}

/// Whether the column is the target under other names, such as 0 and 1 for "no" and "yes", on too many rows for chance.
bool renames_target(const Column& column, const Column& target, std::span<const std::uint32_t> rows) {
  constexpr size_t kRowsPerValue = 10;
  constexpr size_t kRowsCompared = 100'000;
  const auto key = [](const Column& from, size_t row) {
    return from.is_numeric() ? from.numbers[row] : static_cast<double>(from.codes[row]);
  };
  std::unordered_map<double, double> forward;
  std::unordered_map<double, double> backward;
  for (size_t i = 0; i < rows.size(); i += 1 + rows.size() / kRowsCompared) {
    const double value = key(column, rows[i]);
    const double label = key(target, rows[i]);
    if (forward.try_emplace(value, label).first->second != label) return false;
    if (backward.try_emplace(label, value).first->second != value) return false;
    if (forward.size() * kRowsPerValue > std::min(rows.size(), kRowsCompared)) return false;
  }
  return forward.size() > 1;
}

void give_notices(std::span<const Recognized> found, const Run& run) {
  constexpr size_t kShown = 10;
  size_t notices = 0;
  std::vector<std::string> ids;
  for (const Recognized& column : found) {
    if (column.verdict == Recognized::Verdict::id) {
      ids.push_back(column.spec.name);
    } else if (!column.notice.empty() && ++notices <= kShown) {
      run.notice(column.notice);
    }
  }
  if (notices > kShown) run.notice(fmt::format("and the like for {}", counted(notices - kShown, "more column")));
  if (ids.empty()) return;
  run.notice(
      fmt::format("left out as an ID, with a different value in each row: {}. --numbers or --categories keeps one",
                  quote_some(ids, kShown)));
}

}  // namespace

Schema infer_schema(const Table& table, std::span<const std::uint32_t> rows, std::span<const std::string> targets,
                    const ColumnOptions& options, const SchemaRules& rules, const Run& run) {
  using Verdict = Recognized::Verdict;
  if (rows.empty()) refuse("{} has no rows to learn from", table.source);
  if (options.max_categories == 0) refuse("--max-categories must be at least 1");
  const std::vector<ColumnRole> roles = assign_roles(table, targets, options);
  std::vector<const Column*> target_columns;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].is_target) target_columns.push_back(&table.columns[i]);
  }

  std::vector<Recognized> found(roles.size());
  for_each_column(roles.size(), [&](size_t i) {
    if (!roles[i].is_input()) return;
    const Column& column = table.columns[i];
    found[i] = recognize(table, column, rows, roles[i].forced, options);
    if (found[i].verdict == Verdict::constant && rules.keep_constant) found[i].verdict = Verdict::used;
    for (const Column* target : target_columns) {
      if (found[i].verdict != Verdict::used) break;
      if (!equals_target(column, *target, rows) && !renames_target(column, *target, rows)) continue;
      found[i].notice = fmt::format(
          "warning: column '{0}' repeats the target '{1}' in every training row. This looks like leakage: unless it is "
          "known when predicting, give --ignore '{0}'",
          column.name, target->name);
    }
  });

  // Where nothing else is left, an ID is the only feature; failing that, a constant lets the model learn the mean.
  const auto is_used = [&](size_t i) { return roles[i].is_input() && found[i].verdict == Verdict::used; };
  bool has_inputs = table.block.cols() > 0;
  for (size_t i = 0; i < roles.size(); ++i) has_inputs = has_inputs || is_used(i);
  for (const Verdict spare : {Verdict::id, Verdict::constant}) {
    if (has_inputs) break;
    for (Recognized& column : found) {
      if (column.verdict != spare) continue;
      column.verdict = Verdict::used;
      has_inputs = true;
    }
  }
  if (!has_inputs) refuse("{} has no column to learn from, apart from the target and those left out", table.source);
  give_notices(found, run);

  Schema schema{.block_cols = table.block.cols(),
                .block_shape = table.block.shape,
                .targets = {targets.begin(), targets.end()},
                .layout = table.layout};
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].is_target) continue;
    ColumnSummary line{.name = table.columns[i].name, .kind = "left out", .detail = std::string(roles[i].left_out_as)};
    if (is_used(i)) {
      line.kind = name_of(found[i].spec.kind);
      line.detail = std::move(found[i].detail);
      schema.inputs.push_back(std::move(found[i].spec));
    } else if (roles[i].is_input()) {
      line.detail = found[i].verdict == Verdict::id ? "an ID" : (found[i].detail == "empty" ? "empty" : "constant");
    }
    schema.summary.push_back(std::move(line));
  }
  if (schema.block_cols > 0) {
    const bool is_image = schema.block_shape.size() > 1;
    schema.summary.push_back({.name = is_image ? "pixels" : "values",
                              .kind = "number",
                              .detail = is_image ? fmt::format("{}", fmt::join(schema.block_shape, " x "))
                                                 : counted(schema.block_cols, "column")});
  }
  return schema;
}

}  // namespace spinet
