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
  std::vector<ColumnRole> roles(table.columns.size());
  for (const std::string& name : targets)
    roles[&require_column(table, name, "--target") - table.columns.data()].is_target = true;
  std::optional<ColumnLookup> lookup;
  const auto input_role = [&](const std::string& name, std::string_view flag) -> ColumnRole& {
    if (!lookup) lookup.emplace(table);
    ColumnRole& role = roles[lookup->require(name, flag)];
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
  force(options.text, "--text", ColumnKind::text);
  // Validation, like later use, meets only new groups, so the group itself teaches nothing.
  if (!options.split_by.empty()) {
    if (ColumnRole& role = input_role(options.split_by, "--split-by"); !role.forced) role.left_out_as = "the groups";
  }
  if (!options.weight.empty()) input_role(options.weight, "--weight").left_out_as = summary_words::kWeights;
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
  for (const size_t row : rows.first(std::min(rows.size(), kRowsPerValue)).subspan(1)) {  // most columns fail at once
    if ((key(column, row) == key(column, rows[0])) != (key(target, row) == key(target, rows[0]))) return false;
  }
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
  run.notice(fmt::format(
      "left out as an ID, with a different value in each row: {}. To use one, give --numbers, --categories or --text",
      quote_some(ids, kShown)));
}

std::string leakage_warning(const Column& column, std::span<const Column* const> targets,
                            std::span<const std::uint32_t> rows) {
  for (const Column* target : targets) {
    if (!equals_target(column, *target, rows) && !renames_target(column, *target, rows)) continue;
    return fmt::format(
        "warning: column '{0}' repeats the target '{1}' in the training rows. This looks like leakage: unless it is "
        "known when predicting, give --ignore '{0}'",
        column.name, target->name);
  }
  return {};
}

/// Where nothing else is left, an ID is the only feature; failing that, a constant lets the model learn the mean.
void keep_some_input(const Table& table, std::span<Recognized> found) {
  using Verdict = Recognized::Verdict;
  if (table.block.cols() > 0) return;
  for (const Verdict best : {Verdict::used, Verdict::id, Verdict::constant}) {
    if (std::ranges::find(found, best, &Recognized::verdict) == found.end()) continue;
    for (Recognized& column : found) {
      if (column.verdict == best) column.verdict = Verdict::used;
    }
    return;
  }
  refuse("{} has no column to learn from, apart from the target and those left out", table.source);
}

ColumnSummary block_summary(const Block& block) {
  if (block.shape.size() > 1) return {"pixels", "number", fmt::format("{}", fmt::join(block.shape, " x "))};
  return {"values", "number", counted(block.cols(), "column")};
}

}  // namespace

Schema infer_schema(const Table& table, std::span<const std::uint32_t> rows, std::span<const std::string> targets,
                    const ColumnOptions& options, const SchemaRules& rules, const Run& run, WordCounts* ready) {
  using Verdict = Recognized::Verdict;
  check_lengths(table);
  if (rows.empty()) refuse("{} has no rows to learn from", table.source);
  if (options.max_categories == 0U) refuse("--max-categories must be at least 1");
  if (options.max_words == 0U) refuse("--max-words must be at least 1");
  const std::vector<ColumnRole> roles = assign_roles(table, targets, options);
  std::vector<const Column*> target_columns;
  std::vector<size_t> candidates;
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].is_target) target_columns.push_back(&table.columns[i]);
    if (roles[i].is_input()) candidates.push_back(i);
  }

  std::vector<Recognized> found(candidates.size());
  for_each_column(found.size(), [&](size_t i) {
    const Column& column = table.columns[candidates[i]];
    found[i] = recognize(table, column, rows, roles[candidates[i]].forced, options, rules);
    if (found[i].verdict == Verdict::constant && rules.keep_constant) found[i].verdict = Verdict::used;
    if (found[i].verdict != Verdict::used) return;
    if (std::string warning = leakage_warning(column, target_columns, rows); !warning.empty()) {
      found[i].notice = std::move(warning);
    }
  });
  // Short phrases that are all there is to learn from are read as text.
  const auto is_plain_input = [](const Recognized& column) {
    return column.verdict == Verdict::used && (!column.has_phrases || column.spec.kind == ColumnKind::text);
  };
  if (table.block.cols() == 0 && std::ranges::none_of(found, is_plain_input)) {
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i].has_phrases || found[i].spec.kind == ColumnKind::text) continue;
      found[i] = recognize(table, table.columns[candidates[i]], rows, ColumnKind::text, options, rules);
    }
  }
  keep_some_input(table, found);
  give_notices(found, run);

  Schema schema{.block_cols = table.block.cols(),
                .block_shape = table.block.shape,
                .targets = {targets.begin(), targets.end()},
                .layout = table.layout};
  schema.inputs.reserve(found.size());
  schema.summary.reserve(roles.size() + 1);
  auto next = found.begin();
  for (size_t i = 0; i < roles.size(); ++i) {
    if (roles[i].is_target) continue;
    ColumnSummary& line = schema.summary.emplace_back();
    line = {table.columns[i].name, summary_words::kLeftOut, std::string(roles[i].left_out_as)};
    if (!roles[i].is_input()) continue;
    Recognized& column = *next++;
    if (column.verdict == Verdict::used) {
      line.kind = name_of(column.spec.kind);
      line.detail = std::move(column.detail);
      if (ready != nullptr && column.word_counts) ready->push_back(std::move(*column.word_counts));
      schema.inputs.push_back(std::move(column.spec));
    } else if (column.verdict == Verdict::id) {
      line.detail = "an ID";
    } else if (column.detail == summary_words::kEmpty) {
      line.detail = summary_words::kEmpty;
    } else {
      line.detail = summary_words::kConstant;
      if (table.columns[i].is_numeric()) schema.constant_numbers.push_back(line.name);
    }
  }
  if (schema.block_cols > 0) schema.summary.push_back(block_summary(table.block));
  return schema;
}

}  // namespace spinet
