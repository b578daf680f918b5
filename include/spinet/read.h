#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "spinet/option.h"
#include "spinet/run.h"
#include "spinet/table.h"

namespace spinet {

/// How to read a data file. Whatever is unset is recognised from the file.
struct ReadOptions {
  std::string labels;                  ///< A second file with a label for each row; it becomes the column "label".
  std::optional<std::size_t> rows;     ///< Read only this many rows.
  std::vector<std::string> targets;    ///< Columns whose numbers keep their spelling while they could be labels.
  std::vector<std::string> keep_text;  ///< Columns whose every cell keeps its spelling.
};

/// The fields that a user may set, by name.
std::vector<Option> options_of(ReadOptions& options);

/// Reads a data file, or standard input for "-".
Table read_table(const std::filesystem::path& path, const ReadOptions& options = {}, const Run& run = {});

}  // namespace spinet
