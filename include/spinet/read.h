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

/// What a model knows about the files that it reads. Separator, quotes and column order are still each file's own.
struct ExpectedColumns {
  FileLayout layout;                 ///< Of the training file.
  std::vector<std::string> numbers;  ///< Columns that hold numbers; any other cell in them is refused.
  std::vector<std::string> text;     ///< Columns that are text, however their cells look.
  std::vector<std::string> targets;  ///< Columns that a file with no header may lack. They keep their spelling.
  /// Set where rows of one text may come with or without their label: the classes, which tell the two apart.
  std::optional<std::vector<std::string>> labels;
};

/// How to read a data file. Whatever is unset is recognised from the file.
struct ReadOptions {
  std::string labels;                  ///< A second file with a label for each row; it becomes the column "label".
  std::optional<std::size_t> rows;     ///< Read only this many rows.
  std::vector<std::string> targets;    ///< Columns whose numbers keep their spelling while they could be labels.
  std::vector<std::string> keep_text;  ///< Columns whose every cell keeps its spelling.

  std::optional<FileFormat> format;
  std::string encoding;                   ///< A name that iconv knows. Unset: UTF-8.
  std::string separator;                  ///< One character, "tab", or "space" for runs of blanks.
  std::optional<bool> header;             ///< Whether the first row holds the columns' names.
  std::string quote;                      ///< One character, or "none".
  std::string decimal;                    ///< "." or ",".
  std::string thousands;                  ///< One character, "space" or "none".
  std::optional<std::size_t> skip;        ///< Lines above the table, such as a title.
  std::vector<std::string> missing;       ///< Cells that count as empty in every column, such as "-999".
  std::optional<std::size_t> index_base;  ///< LIBSVM: the index of the first column, 0 or 1.

  bool as_bits = false;                     ///< For a Hopfield memory: images become bits as they are read.
  std::optional<ExpectedColumns> expected;  ///< Set when reading for a trained model.
};

/// The fields that a user may set, by name.
std::vector<Option> options_of(ReadOptions& options);

/// Reads a data file, a folder of images, or standard input for "-". States its guesses in a notice.
/// A name in `targets`, `keep_text` or `expected` that the file lacks is no error here.
Table read_table(const std::filesystem::path& path, const ReadOptions& options = {}, const Run& run = {});

}  // namespace spinet
