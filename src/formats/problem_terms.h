#pragma once

#include <optional>

#include "formats/problem_lines.h"
#include "spinet/problem.h"

namespace spinet {

/// Moves past a title and a row of column names. Returns the last line passed, if any.
std::optional<ProblemLines> skip_headings(ProblemLines& lines);

/// Whether a row of column names is that of an edge list, such as "source,target,weight".
bool names_edge_columns(const ProblemLines& line);

/// Reads lines of "i j weight": an edge list, qbsolv's format or COO text. `format` is unset where nothing says which.
Problem read_term_lines(ProblemLines lines, std::optional<ProblemFormat> format, std::optional<ProblemKind> kind,
                        const Run& run);

}  // namespace spinet
