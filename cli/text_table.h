#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spinet::cli {

using TextRows = std::vector<std::vector<std::string>>;

/// Lines of aligned columns. `alignment` has '<' or '>' for each column; its last letter serves the rest.
std::string format_table(const TextRows& rows, std::string_view alignment = "<");

/// Text with '?' for each control character outside `allowed`, so that a file's cells cannot steer the terminal.
std::string printable(std::string_view text, std::string_view allowed = "");

}  // namespace spinet::cli
