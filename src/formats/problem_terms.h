#pragma once

#include <array>
#include <optional>

#include "formats/problem_lines.h"
#include "spinet/problem.h"

namespace spinet {

/// Moves past a title and a row of column names. Returns the last line passed, if any.
std::optional<ProblemLines> skip_headings(ProblemLines& lines);

/// Where the parts of a term stand on its line.
struct TermColumns {
  std::array<std::size_t, 2> ends = {0, 1};
  std::optional<std::size_t> weight = 2;
  std::size_t width = 3;
};

/// The columns that a heading such as "source,target,weight" names, in any order and among others.
std::optional<TermColumns> named_term_columns(const ProblemLines& line);

/// Reads lines of "i j weight": an edge list, qbsolv's format or COO text. `format` is unset where nothing says which.
Problem read_term_lines(ProblemLines lines, std::optional<ProblemFormat> format, std::optional<ProblemKind> kind,
                        const Run& run);

}  // namespace spinet
