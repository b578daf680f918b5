#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/function_ref.h"
#include "core/matrix.h"
#include "core/threads.h"
#include "data/text_index.h"
#include "spinet/table.h"

// Work on a text column is done once for each distinct cell (a level), and then spread over the rows.

namespace spinet {

inline constexpr size_t kLevelsPerTask = size_t{1} << 12;
inline constexpr size_t kCellsPerTask = size_t{1} << 16;
inline constexpr double kNoNumber = std::numeric_limits<double>::quiet_NaN();

/// Refuses a table whose columns differ in length, as one built in code can.
void check_lengths(const Table& table);

/// The shortest text that reads back as this number: "1" for 1.0.
std::string spell_number(double number);

/// A column's cells as text: the column itself, or its numbers spelled out in `storage`.
const Column& as_text(const Column& column, Column& storage);

/// How many of `rows` hold each level.
std::vector<std::uint32_t> count_levels(const Column& column, std::span<const std::uint32_t> rows);

size_t first_row_of(const Column& column, size_t level);

/// The value of yes/no, true/false, y/n, t/f or 1/0, in any case.
std::optional<bool> parse_boolean(std::string_view cell);
/// Those words in lower case: one for 0, one for 1, and so on by turns.
std::span<const std::string_view> boolean_words();

/// For messages: "'a', 'b', 'c' and 12 more".
std::string quote_some(std::span<const std::string> items, size_t shown = 5);

/// For messages: "1 row", "2 rows".
std::string counted(size_t count, std::string_view noun);

/// Calls `task` for each column in parallel. Of several errors, the first column's is thrown.
void for_each_column(size_t count, FunctionRef<void(size_t)> task);

/// Gives each row its level's value.
template <class T>
void spread_levels(const Column& column, std::span<const T> values, T empty, T* cells) {
  parallel_blocks(column.codes.size(), kCellsPerTask, [&](size_t first, size_t count) {
    for (size_t row = first; row < first + count; ++row) {
      cells[row] = column.codes[row] == Column::kEmpty ? empty : values[column.codes[row]];
    }
  });
}

/// Finds cells among a model's categories or labels, which must outlive it.
class ValueIndex {
 public:
  ValueIndex(std::span<const std::string> values, NumberMarks marks);

  /// By spelling, without surrounding spaces and however accents are stored; or else by numeric value, so that 1.0
  /// finds 1.
  std::optional<std::int32_t> find(std::string_view cell) const;

  /// The one value that differs from the cell only in letter case, quotes around it or a final full stop.
  std::optional<std::int32_t> find_similar(std::string_view cell);

 private:
  std::span<const std::string> values_;
  NumberMarks marks_;
  TextIndex by_spelling_;
  std::unordered_map<std::string, std::int32_t> by_composition_;       // of the values whose accents stand apart
  std::unordered_map<double, std::optional<std::int32_t>> by_number_;  // unset where several values match
  std::vector<std::string> essences_;                                  // made on first use
  TextIndex by_essence_;
};

}  // namespace spinet
