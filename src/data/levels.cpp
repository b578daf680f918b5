#include "data/levels.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <exception>

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/text.h"
#include "data/cells.h"

namespace spinet {
namespace {

/// Above this a double does not tell neighbouring integers apart.
constexpr double kExactIntegers = 0x1p53;

std::string essence_of(std::string_view value) {
  value = trim(value);
  if (value.size() > 2 && value.front() == value.back() && (value.front() == '"' || value.front() == '\'')) {
    value = value.substr(1, value.size() - 2);
  }
  if (value.size() > 1 && value.back() == '.') value.remove_suffix(1);
  return fold_case(value);
}

template <class Index, class Key>
void add_if_unique(Index& index, Key key, std::int32_t code) {
  if (const auto [entry, is_new] = index.try_emplace(std::move(key), code); !is_new) entry->second.reset();
}

}  // namespace

void check_lengths(const Table& table) {
  const size_t rows = table.rows();
  const auto check = [&](size_t length, std::string_view name) {
    if (length != rows)
      refuse("{} has {}, but its column '{}' has {}", table.source, counted(rows, "row"), name, length);
  };
  for (const Column& column : table.columns) {
    if (column.is_numeric()) check(column.numbers.size(), column.name);
    if (column.has_text() || !column.is_numeric()) check(column.codes.size(), column.name);
  }
  if (table.block.cols() > 0) check(table.block.rows(), "values");
}

std::string spell_number(double number) { return fmt::format("{}", number == 0 ? 0.0 : number); }

const Column& as_text(const Column& column, Column& storage) {
  if (!column.is_numeric() || column.has_text()) return column;
  storage = {.name = column.name, .codes = large_vector<std::int32_t>(column.numbers.size())};
  std::array<std::int32_t, 1024> small{};  // codes, plus one, of the integers that labels mostly are
  std::unordered_map<double, std::int32_t> others;
  for (size_t row = 0; row < column.numbers.size(); ++row) {
    const double number = column.numbers[row];
    storage.codes[row] = Column::kEmpty;
    if (std::isnan(number)) continue;
    const bool is_small = number >= 0 && number < small.size() && static_cast<int>(number) == number;
    std::int32_t& known = is_small ? small[static_cast<int>(number)] : others[number];
    if (known == 0) {
      storage.levels.push_back(spell_number(number));
      known = static_cast<std::int32_t>(storage.levels.size());
    }
    storage.codes[row] = known - 1;
  }
  return storage;
}

std::vector<std::uint32_t> count_levels(const Column& column, std::span<const std::uint32_t> rows) {
  std::vector<std::uint32_t> counts(column.levels.size());
  for (const std::uint32_t row : rows) {
    if (column.codes[row] != Column::kEmpty) ++counts[column.codes[row]];
  }
  return counts;
}

size_t first_row_of(const Column& column, size_t level) {
  return std::ranges::find(column.codes, static_cast<std::int32_t>(level)) - column.codes.begin();
}

std::span<const std::string_view> boolean_words() {
  static constexpr auto kWords = std::to_array<std::string_view>({"no", "yes", "false", "true", "n", "y", "f", "t"});
  return kWords;
}

std::optional<bool> parse_boolean(std::string_view cell) {
  const std::span<const std::string_view> words = boolean_words();
  cell = trim(cell);
  for (size_t i = 0; i < words.size(); ++i) {
    if (std::ranges::equal(cell, words[i], [](char c, char lower) { return (c | 0x20) == lower; })) return i % 2 == 1;
  }
  const auto number = parse_double(cell);
  return number == 0.0 || number == 1.0 ? std::optional(number == 1.0) : std::nullopt;
}

std::string quote_some(std::span<const std::string> items, size_t shown) {
  std::string list;
  for (size_t i = 0; i < std::min(items.size(), shown); ++i) {
    list += fmt::format("{}'{:.60}'", i == 0 ? "" : ", ", items[i]);
  }
  return items.size() > shown ? fmt::format("{} and {} more", list, items.size() - shown) : list;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

void for_each_column(size_t count, FunctionRef<void(size_t)> task) {
  std::vector<std::exception_ptr> errors(count);
  parallel_for(count, [&](size_t i) {
    try {
      task(i);
    } catch (...) {
      errors[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

ValueIndex::ValueIndex(std::span<const std::string> values, NumberMarks marks)
    : values_(values), marks_(marks), by_spelling_(values) {
  for (std::int32_t code = 0; code < std::ssize(values); ++code) {
    if (auto composed = composed_spelling(values[code])) by_composition_.try_emplace(std::move(*composed), code);
    auto number = parse_double(values[code]);
    if (!number && marks.decimal != '.') number = parse_number(values[code], marks);
    if (number && std::abs(*number) < kExactIntegers) add_if_unique(by_number_, *number, code);
  }
}

std::optional<std::int32_t> ValueIndex::find(std::string_view cell) const {
  if (const auto found = by_spelling_.find(trim(cell))) return found->first;
  if (const auto composed = composed_spelling(trim(cell)); composed || !by_composition_.empty()) {
    const std::string key = composed.value_or(std::string(trim(cell)));
    if (const auto found = by_spelling_.find(key)) return found->first;
    if (const auto entry = by_composition_.find(key); entry != by_composition_.end()) return entry->second;
  }
  if (by_number_.empty()) return std::nullopt;
  const auto number =
      marks_.decimal == '.' || cell.find('.') != cell.npos ? parse_double(trim(cell)) : parse_number(cell, marks_);
  const auto entry = number ? by_number_.find(*number) : by_number_.end();
  return entry == by_number_.end() ? std::nullopt : entry->second;
}

std::optional<std::int32_t> ValueIndex::find_similar(std::string_view cell) {
  if (essences_.empty()) {
    essences_.resize(values_.size());
    std::ranges::transform(values_, essences_.begin(), essence_of);
    by_essence_ = TextIndex(essences_);
  }
  const auto found = by_essence_.find(essence_of(cell));
  return found && !found->repeats ? std::optional<std::int32_t>(found->first) : std::nullopt;
}

}  // namespace spinet
