#pragma once

#include <span>
#include <string>

#include "formats/csv/sample.h"

namespace spinet {

enum class FirstRow { data, doubtful, units };

/// Whether the row under a header gives the units of its columns, such as "cm,kg,-". `rows` starts with it, and
/// `missing` holds the user's own marks.
FirstRow judge_first_row(std::span<const SampleRow> rows, std::span<const std::string> missing);

}  // namespace spinet
