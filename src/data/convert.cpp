#include "data/convert.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/errors.h"
#include "data/cells.h"
#include "data/dates.h"
#include "data/levels.h"

namespace spinet {
namespace {

constexpr double kStrayCell = std::numeric_limits<double>::infinity();

/// Makes the cells that `is_stray` names missing, and counts them.
template <class IsStray>
void clear_strays(std::span<double> cells, const IsStray& is_stray, Converted& converted) {
  for (size_t row = 0; row < cells.size(); ++row) {
    if (!is_stray(cells[row])) continue;
    if (converted.strays++ == 0) converted.first_stray = row;
    cells[row] = kNoNumber;
  }
}

std::span<double> allocate_cells(size_t rows, Converted& converted) {
  const std::shared_ptr<void> memory(allocate_aligned(rows * sizeof(double)), free_aligned);
  const std::span cells(static_cast<double*>(memory.get()), rows);
  converted = {.numbers = cells, .owner = memory};
  return cells;
}

template <class IsStray>
Converted borrow_numbers(const Column& column, const IsStray& is_stray) {
  Converted converted{.numbers = column.numbers};
  const auto has_strays = [&](std::span<const double> numbers) {
    constexpr size_t kRun = 32;  // a fixed length without a branch, which the compiler turns into vector code
    for (; numbers.size() >= kRun; numbers = numbers.subspan(kRun)) {
      std::uint64_t found = 0;
      for (size_t i = 0; i < kRun; ++i) found |= std::bit_cast<std::uint64_t>(is_stray(numbers[i]) ? 1.0 : 0.0);
      if (found != 0) return true;
    }
    return std::ranges::any_of(numbers, is_stray);
  };
  if (!has_strays(column.numbers)) return converted;
  const std::span<double> cells = allocate_cells(column.numbers.size(), converted);
  std::ranges::copy(column.numbers, cells.begin());
  clear_strays(cells, is_stray, converted);
  return converted;
}

Converted parse_levels(const Column& column, FunctionRef<std::optional<double>(std::string_view)> parse) {
  std::vector<double> values(column.levels.size());
  parallel_blocks(values.size(), kLevelsPerTask, [&](size_t first, size_t count) {
    for (size_t level = first; level < first + count; ++level) {
      const auto value = parse(column.levels[level]);
      values[level] = value ? *value : (is_missing_mark(column.levels[level]) ? kNoNumber : kStrayCell);
    }
  });
  Converted converted;
  const std::span<double> cells = allocate_cells(column.codes.size(), converted);
  spread_levels<double>(column, values, kNoNumber, cells.data());
  const auto is_stray = [](double value) { return std::isinf(value); };
  if (std::ranges::any_of(values, is_stray)) clear_strays(cells, is_stray, converted);
  return converted;
}

/// The first sign other than `usual` among the numbers of a text column.
std::string_view other_currency(const Table& table, const Column& column, std::string_view usual) {
  for (const std::string& cell : column.levels) {
    const std::string_view sign = currency_sign(cell);
    if (!sign.empty() && sign != usual && parse_number(cell, table.layout.marks)) return sign;
  }
  return {};
}

}  // namespace

std::string cell_text(const Column& column, size_t row) {
  if (column.has_text()) return column.codes[row] == Column::kEmpty ? "" : column.levels[column.codes[row]];
  return std::isnan(column.numbers[row]) ? "" : spell_number(column.numbers[row]);
}

std::string_view currency_of(const Table& table, const Column& column) {
  return column.is_numeric() ? column.currency : other_currency(table, column, "");
}

void require_currency(const Table& table, const Column& column, std::string_view trained) {
  const std::string_view found = column.is_numeric() ? column.currency : other_currency(table, column, trained);
  if (found.empty() || found == trained) return;
  refuse("{}: column '{}' has amounts in '{}', but the model was trained on '{}'; convert them", table.source,
         column.name, found, trained);
}

void refuse_mixed_currencies(const Table& table, const Column& column, std::string_view remedy) {
  std::string_view first;
  for (size_t level = 0; level < column.levels.size(); ++level) {
    const std::string& cell = column.levels[level];
    const std::string_view sign = currency_sign(cell);
    if (sign.empty() || sign == first || !parse_number(cell, table.layout.marks)) continue;
    if (!first.empty()) {
      refuse("{}: column '{}' has amounts in '{}', but this cell is '{:.60}'; {}",
             table.locate(first_row_of(column, level)), column.name, first, cell, remedy);
    }
    first = sign;
  }
}

Converted to_numbers(const Table& table, const Column& column, Strays strays) {
  if (column.is_numeric()) return borrow_numbers(column, [](double value) { return std::isinf(value); });
  const auto parse = [&](std::string_view cell) { return parse_number(cell, table.layout.marks); };
  if (strays != Strays::missing) refuse_mixed_currencies(table, column, "convert them to one currency");
  Converted converted = parse_levels(column, parse);
  if (strays == Strays::missing || converted.strays == 0) return converted;
  for (size_t row = converted.first_stray; row < column.codes.size(); ++row) {
    if (!std::isnan(converted.numbers[row])) continue;
    if (const std::string cell = cell_text(column, row); !parse(cell) && !is_missing_mark(cell)) {
      refuse("{}: column '{}' holds numbers, but this cell is '{:.60}'; correct it or leave it empty",
             table.locate(row), column.name, cell);
    }
  }
  return converted;
}

Converted to_booleans(const Column& column) {
  if (column.is_numeric()) {
    return borrow_numbers(column, [](double value) { return std::abs(value * (value - 1)) > 0; });  // false for NaN
  }
  return parse_levels(column, [](std::string_view cell) { return std::optional<double>(parse_boolean(cell)); });
}

Converted to_bits_or_numbers(const Table& table, const Column& column) {
  if (column.is_numeric()) return to_numbers(table, column, Strays::missing);
  return parse_levels(column, [&](std::string_view cell) {
    const std::optional<double> bit = parse_boolean(cell);
    return bit ? bit : parse_number(cell, table.layout.marks);
  });
}

Converted to_dates(const Table& table, const Column& column, std::optional<DateOrder> order, Strays strays) {
  Column storage;
  const Column& text = as_text(column, storage);
  if (!order) order = settle_date_order(table, text, "write them as in 2024-03-31, or train with --date-order");
  Converted converted = parse_levels(text, [&](std::string_view cell) { return parse_date(cell, order); });
  converted.date_order = order;
  if (strays == Strays::missing || converted.strays == 0) return converted;
  refuse("{}: column '{}' holds dates{}, but this cell is '{:.60}'; write it as in 2024-03-31 or leave it empty",
         table.locate(converted.first_stray), column.name, order ? fmt::format(" in {} order", name_of(*order)) : "",
         cell_text(text, converted.first_stray));
}

}  // namespace spinet
