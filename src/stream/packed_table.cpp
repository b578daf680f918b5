#include "stream/packed_table.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <variant>

#include "core/archive.h"
#include "core/threads.h"
#include "data/levels.h"
#include "stream/table_builder.h"

namespace spinet {
namespace {

/// Whole numbers in the narrowest type that holds them. Its lowest value is a gap.
using NarrowInts = std::variant<std::vector<std::int8_t>, std::vector<std::int16_t>, std::vector<std::int32_t>>;

constexpr std::int32_t kGap = std::numeric_limits<std::int32_t>::min();

NarrowInts narrowest(const std::vector<std::int32_t>& values) {
  std::int32_t largest = 0;
  for (const std::int32_t value : values) largest = std::max(largest, value == kGap ? 0 : std::abs(value));
  const auto as = [&]<class Int>(Int gap) {
    std::vector<Int> narrow(values.size());
    std::ranges::transform(values, narrow.begin(),
                           [&](std::int32_t x) { return x == kGap ? gap : static_cast<Int>(x); });
    return NarrowInts(std::move(narrow));
  };
  if (largest <= INT8_MAX) return as(std::int8_t{INT8_MIN});
  return largest <= INT16_MAX ? as(std::int16_t{INT16_MIN}) : NarrowInts(values);
}

/// Finds the power of ten that makes every number whole, and gives it back exactly when divided by again.
/// Returns 0 if there is none. After Afroozeh, Kuffo and Boncz (2023).
double scale_to_whole(std::span<const double> numbers, std::vector<std::int32_t>& whole) {
  constexpr double kRounder = 0x1.8p52;  // adding it leaves no fraction
  whole.resize(numbers.size());
  double scale = 1;
  for (size_t i = 0; i < numbers.size();) {
    const double rounded = (numbers[i] * scale + kRounder) - kRounder;
    if (std::isnan(numbers[i])) {
      whole[i++] = kGap;
    } else if (std::abs(rounded) > INT32_MAX || scale > 1e15) {
      return 0;
    } else if (rounded / scale == numbers[i]) {
      whole[i++] = static_cast<std::int32_t>(rounded);
    } else {
      scale *= 10;
      i = 0;
    }
  }
  return scale;
}

std::string pack_column(const Column& column) {
  std::vector<std::int32_t> whole;
  double scale = scale_to_whole(column.numbers, whole);
  auto& members = const_cast<Column&>(column);  // an archive that writes changes nothing
  Archive archive;
  archive(members.name, members.currency, members.levels, narrowest(column.codes), scale);
  if (scale == 0) {
    archive(members.numbers);
  } else {
    archive(narrowest(whole));
  }
  return std::move(archive.bytes());
}

Column unpack_column(std::string_view bytes) {
  Archive archive(bytes);
  Column column;
  NarrowInts narrow;
  double scale = 0;
  archive(column.name, column.currency, column.levels, narrow, scale);
  std::visit([&](const auto& codes) { column.codes.assign(codes.begin(), codes.end()); }, narrow);
  if (scale == 0) {
    archive(column.numbers);
    return column;
  }
  archive(narrow);
  std::visit(
      [&]<class Int>(const std::vector<Int>& whole) {
        column.numbers.resize(whole.size());
        std::ranges::transform(whole, column.numbers.begin(),
                               [&](Int x) { return x == std::numeric_limits<Int>::min() ? kNoNumber : x / scale; });
      },
      narrow);
  return column;
}

void transfer_all_but_cells(Archive& archive, Table& table) {
  FileLayout& layout = table.layout;
  archive(table.source, table.has_header, table.lines, table.files, table.first_row, layout.format, layout.header,
          layout.names, layout.separator, layout.quote, layout.marks, layout.missing, layout.index_base,
          layout.block_cols, layout.block_shape);
}

}  // namespace

std::string pack_table(const Table& table) {
  std::vector<std::string> columns(table.columns.size());
  parallel_for(columns.size(), [&](size_t i) { columns[i] = pack_column(table.columns[i]); });
  BlockRows block;
  if (table.block.rows() > 0) block.add(table.block, first_rows(table.rows()), table.source);
  Archive archive;
  transfer_all_but_cells(archive, const_cast<Table&>(table));
  archive(columns, block);
  return std::move(archive.bytes());
}

Table unpack_table(std::string_view bytes) {
  Archive archive(bytes);
  Table table;
  std::vector<std::string> columns;
  const auto block = std::make_shared<BlockRows>();
  transfer_all_but_cells(archive, table);
  archive(columns, *block);
  table.columns.resize(columns.size());
  parallel_for(columns.size(), [&](size_t i) { table.columns[i] = unpack_column(columns[i]); });
  table.block = block->view();
  table.block.owner = block;
  return table;
}

}  // namespace spinet
