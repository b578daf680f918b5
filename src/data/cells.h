#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spinet/table.h"

namespace spinet {

/// Whether a cell stands for a missing number or date: blank, "NA", "?", "#N/A", "null", "-" and the like, in any case.
/// In a text column only a blank cell is missing.
bool is_missing_mark(std::string_view cell);
/// Those marks, in lower case.
std::span<const std::string_view> missing_marks();

/// The number in a cell as people and spreadsheets write it: "-1.5e3", "1,234.5", "$12", "(12.50)", "12.50-" or "12%"
/// (0.12). Thousands marks must stand in their places. "inf" gives infinity; a missing mark, "nan" too, gives nothing.
std::optional<double> parse_number(std::string_view cell, NumberMarks marks = {});

/// The currency sign in a cell that holds a number; empty if it has none. The view outlives the cell.
std::string_view currency_sign(std::string_view cell);

/// The cell with its accents, kana and Hangul composed (Unicode's NFC), if that changes it. macOS writes them apart.
std::optional<std::string> composed_spelling(std::string_view cell);

}  // namespace spinet
