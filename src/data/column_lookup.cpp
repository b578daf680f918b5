#include "data/column_lookup.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <span>
#include <utility>

#include "core/errors.h"
#include "core/text.h"

namespace spinet {
namespace {

std::vector<std::string> names_in(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const Column& column : table.columns) names.push_back(column.name);
  return names;
}

const Column* only_column_named(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  return std::ranges::count(table.columns, name, &Column::name) == 1 ? &*found : nullptr;
}

/// The bytes to insert, delete, replace or swap with a neighbour: the optimal string alignment distance.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= from.size(); ++i) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

/// The nearest name within one slip for every three letters, or else the first that starts with what was typed.
std::optional<size_t> nearest_name(std::span<const std::string> names, std::string_view typed) {
  constexpr size_t kLettersPerSlip = 3;
  constexpr size_t kLongestTyped = 100;
  if (typed.size() < kLettersPerSlip || typed.size() > kLongestTyped || parse_double(typed)) return std::nullopt;
  std::optional<size_t> nearest;
  size_t bound = typed.size() / kLettersPerSlip + 1;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!nearest && names[i].starts_with(typed)) nearest = i;
    if (names[i].size() >= typed.size() + bound) continue;
    if (const size_t distance = edit_distance(typed, names[i]); distance < bound) {
      bound = distance;
      nearest = i;
    }
  }
  return nearest;
}

}  // namespace

ColumnLookup::LooseNames::LooseNames(std::span<const std::string> names) {
  trimmed.reserve(names.size());
  folded.reserve(names.size());
  for (const std::string& name : names) folded.push_back(fold_case(trimmed.emplace_back(trim(name))));
  by_trimmed = TextIndex(trimmed);
  by_folded = TextIndex(folded);
}

const ColumnLookup::LooseNames& ColumnLookup::loose() const { return loose_ ? *loose_ : loose_.emplace(names_); }

ColumnLookup::ColumnLookup(std::vector<std::string> names, std::string source)
    : names_(std::move(names)), source_(std::move(source)), exact_(names_) {}

ColumnLookup::ColumnLookup(const Table& table) : ColumnLookup(names_in(table), table.source) {}

std::optional<std::size_t> ColumnLookup::find_name(std::string_view name) const {
  auto found = exact_.find(name);
  if (!found) found = loose().by_trimmed.find(trim(name));
  if (!found) found = loose().by_folded.find(fold_case(trim(name)));
  return found && !found->repeats ? std::optional<std::size_t>(found->first) : std::nullopt;
}

std::optional<std::size_t> ColumnLookup::find(std::string_view name) const {
  if (const auto index = find_name(name)) return index;
  name = trim(name);
  std::size_t position = 0;
  const char* end = std::from_chars(name.data(), name.data() + name.size(), position).ptr;
  if (end != name.data() + name.size() || position == 0 || position > names_.size()) return std::nullopt;
  return position - 1;
}

std::size_t ColumnLookup::require(std::string_view name, std::string_view purpose) const {
  if (const auto index = find(name)) return *index;
  if (loose().by_folded.find(fold_case(trim(name)))) {
    refuse("{}: several columns of {} match '{}'; give its exact name or its position. The columns are {}", purpose,
           source_, name, list_names());
  }
  if (names_.empty()) refuse("{}: {} has no column '{}', nor any other named column", purpose, source_, name);
  const auto nearest = nearest_name(loose().folded, fold_case(trim(name)));
  refuse("{}: {} has no column '{}'{} Its columns are {}", purpose, source_, name,
         nearest ? fmt::format("; did you mean '{:.60}'?", names_[*nearest]) : ".", list_names());
}

std::string ColumnLookup::list_names() const {
  constexpr std::size_t kShown = 40;
  std::string list;
  for (std::size_t i = 0; i < std::min(names_.size(), kShown); ++i) {
    list += fmt::format("{}'{:.60}'", i == 0 ? "" : ", ", names_[i]);
  }
  return names_.size() > kShown ? fmt::format("{} and {} more", list, names_.size() - kShown) : list;
}

const Column* find_column(const Table& table, std::string_view name) {
  if (const Column* exact = only_column_named(table, name)) return exact;
  const auto index = ColumnLookup(table).find_name(name);
  return index ? &table.columns[*index] : nullptr;
}

const Column& require_column(const Table& table, std::string_view name, std::string_view purpose) {
  const Column* exact = only_column_named(table, name);
  return exact != nullptr ? *exact : table.columns[ColumnLookup(table).require(name, purpose)];
}

}  // namespace spinet
