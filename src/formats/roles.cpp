#include "formats/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "data/cells.h"
#include "data/column_lookup.h"
#include "spinet/error.h"

namespace spinet {
namespace {

std::vector<std::string> names_without_targets(const ExpectedColumns& expected) {
  std::vector<std::string> names = expected.layout.names;
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(expected.targets, name) > 0; });
  return names;
}

// Their cells become empty.
void drop_levels(Column& column, const std::vector<bool>& is_gone) {
  std::vector<std::int32_t> codes(is_gone.size(), Column::kEmpty);
  std::vector<std::string> kept;
  for (size_t level = 0; level < is_gone.size(); ++level) {
    if (is_gone[level]) continue;
    codes[level] = static_cast<std::int32_t>(kept.size());
    kept.push_back(std::move(column.levels[level]));
  }
  for (std::int32_t& code : column.codes) code = code == Column::kEmpty ? code : codes[code];
  column.levels = std::move(kept);
}

}  // namespace

std::vector<ColumnRole> roles_for(const std::vector<std::string>& names, const ReadOptions& options) {
  std::vector<ColumnRole> roles(names.size());
  if (options.targets.empty() && options.keep_text.empty() && !options.expected) return roles;
  const ColumnLookup lookup(names);
  if (options.expected) {
    for (const std::string& name : options.expected->numbers) {
      if (const auto c = lookup.find_name(name)) roles[*c] = {.numbers = true, .is_fixed = true};
    }
    for (const std::string& name : options.expected->text) {
      if (const auto c = lookup.find_name(name)) roles[*c] = {.numbers = false, .is_fixed = true};
    }
    for (const std::string& name : options.expected->targets) {
      if (const auto c = lookup.find_name(name)) roles[*c].spelling = Spelling::while_few;
    }
  }
  for (const std::string& name : options.targets) {
    if (const auto c = lookup.find(name)) roles[*c].spelling = Spelling::while_few;
  }
  for (const std::string& name : options.keep_text) {
    if (const auto c = lookup.find(name)) roles[*c].spelling = Spelling::kept;
  }
  return roles;
}

ColumnRole label_role(const ReadOptions& options) {
  ColumnRole role = roles_for({"label"}, options)[0];
  role.spelling = std::max(role.spelling, Spelling::while_few);
  return role;
}

bool fits_model(size_t count, const ExpectedColumns& expected) {
  return count == expected.layout.names.size() || count == names_without_targets(expected).size();
}

std::vector<std::string> positional_names(size_t count, const ReadOptions& options) {
  if (options.expected && fits_model(count, *options.expected)) {
    const std::vector<std::string>& all = options.expected->layout.names;
    return count == all.size() ? all : names_without_targets(*options.expected);
  }
  std::vector<std::string> names(count);
  for (size_t c = 0; c < count; ++c) names[c] = std::to_string(c + 1);
  return names;
}

void apply_role_to_text(Column& column, const ColumnRole& role) {
  if (!role.numbers) return;
  std::vector<double> values;
  for (const std::string& level : column.levels) {
    const auto number = parse_number(level);
    if (!number && !is_missing_mark(level)) return;
    values.push_back(number.value_or(NAN));
  }
  column.numbers.reserve(column.codes.size());
  for (const std::int32_t code : column.codes) column.numbers.push_back(code == Column::kEmpty ? NAN : values[code]);
  if (!role.has_text() || role.has_too_many_labels(values.size())) {
    column = {.name = std::move(column.name), .numbers = std::move(column.numbers)};
  }
}

void apply_role_to_numbers(Column& column, const ColumnRole& role, bool is_single) {
  if (!role.has_text()) return;
  std::unordered_map<double, std::int32_t> known;
  std::vector<std::int32_t> codes(column.numbers.size(), Column::kEmpty);
  std::vector<std::string> levels;
  for (size_t r = 0; r < codes.size(); ++r) {
    const double value = column.numbers[r];
    if (std::isnan(value)) continue;
    const auto [entry, is_new] = known.try_emplace(value, static_cast<std::int32_t>(levels.size()));
    if (is_new) levels.push_back(is_single ? fmt::to_string(static_cast<float>(value)) : fmt::to_string(value));
    if (role.has_too_many_labels(levels.size())) return;
    codes[r] = entry->second;
  }
  column.codes = std::move(codes);
  column.levels = std::move(levels);
  if (!role.numbers) column.numbers = std::vector<double>();
}

std::vector<std::string> missing_marks(const ReadOptions& options) {
  std::vector<std::string> marks = options.missing;
  if (!options.expected) return marks;
  for (const std::string& mark : options.expected->layout.missing) {
    if (std::ranges::count(marks, mark) == 0) marks.push_back(mark);
  }
  return marks;
}

void blank_missing(Column& column, std::span<const std::string> missing, NumberMarks marks, bool is_single) {
  if (missing.empty()) return;
  std::vector<bool> is_gone(column.levels.size());
  for (const std::string& mark : missing) {
    const auto level = std::ranges::find(column.levels, mark);
    if (level != column.levels.end()) is_gone[static_cast<size_t>(level - column.levels.begin())] = true;
    const auto number = parse_number(mark, marks);
    if (!number) continue;
    const double stored = is_single ? static_cast<float>(*number) : *number;
    for (size_t r = 0; r < column.numbers.size(); ++r) {
      if (column.numbers[r] != stored) continue;
      column.numbers[r] = NAN;
      if (column.has_text() && column.codes[r] != Column::kEmpty) is_gone[column.codes[r]] = true;
    }
  }
  if (std::ranges::count(is_gone, true) > 0) drop_levels(column, is_gone);
}

void check_not_stopped(const Run& run, const std::string& source) {
  if (run.stop_requested()) throw Error("stopped while reading " + source);
}

}  // namespace spinet
