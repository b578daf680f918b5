#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formats/limits.h"
#include "spinet/read.h"

// What all readers share: how the caller's wishes apply to a file's columns.
namespace spinet {

/// What becomes of the spelling of a column's numbers.
enum class Spelling { dropped, while_few, kept };

/// What to keep of one column.
struct ColumnRole {
  bool numbers = true;
  bool is_fixed = false;  ///< Whether a model or the file has declared it to be numbers, or text.
  Spelling spelling = Spelling::dropped;

  bool has_text() const { return !numbers || spelling != Spelling::dropped; }
  bool has_too_many_labels(std::size_t distinct) const {
    return numbers && spelling == Spelling::while_few && distinct > kMaxSpelledLabels;
  }
};

/// The roles that the options give to columns of these names. One that is not fixed starts as numbers.
std::vector<ColumnRole> roles_for(const std::vector<std::string>& names, const ReadOptions& options);

/// The role of the column "label" that comes with a block. It is a target without being named.
ColumnRole label_role(const ReadOptions& options);

/// Names for columns that have none: their positions or, for a model, those of the columns that it had there.
std::vector<std::string> positional_names(std::size_t count, const ReadOptions& options);

/// Whether a file with no header and this many columns has the model's columns, with or without its targets.
bool fits_model(std::size_t count, const ExpectedColumns& expected);

/// Gives a text column numbers if its role allows and all its cells are numbers or missing.
void apply_role_to_text(Column& column, const ColumnRole& role);

/// Gives a numeric column the spelling that its role asks for. `is_single` spells floats, not doubles.
void apply_role_to_numbers(Column& column, const ColumnRole& role, bool is_single);

/// The user's marks for a missing value, with those that the model was trained with.
std::vector<std::string> missing_marks(const ReadOptions& options);

/// Empties the cells that spell one of `missing`, or whose number equals one. `is_single`: the numbers were floats.
void blank_missing(Column& column, std::span<const std::string> missing, NumberMarks marks = {},
                   bool is_single = false);

/// Records a row's line, unless it follows from the row before.
inline void mark_line(Table& table, std::size_t row, std::size_t line) {
  const bool follows = !table.lines.empty() && table.lines.back().line + (row - table.lines.back().row) == line;
  if (!follows) table.lines.push_back({row, line});
}

/// Throws once the job is told to stop: part of a file is no result.
void check_not_stopped(const Run& run, const std::string& source);

}  // namespace spinet
