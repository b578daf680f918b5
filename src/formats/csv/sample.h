#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/csv/chunk_source.h"
#include "formats/table_source.h"

namespace spinet {

struct SampleRow {
  std::vector<std::string> cells;
  TextPosition start;
  TextPosition end;
  bool follows_empty = false;
  bool starts_quoted = false;

  std::size_t filled() const;
};

/// The first filled rows of a file under one dialect: the evidence for every guess.
struct Sample {
  CsvDialect dialect;
  std::vector<SampleRow> rows;
  std::size_t width = 0;  ///< The commonest.
  double regularity = 0;  ///< The share of rows that have it.
  std::size_t well_quoted = 0;
  std::size_t badly_quoted = 0;
  std::optional<TextFault> fault;
  bool is_cut_short = false;  ///< Whether the text goes on.
  std::size_t end = 0;        ///< The offset past the text that it was taken from.
};

/// Splits the start of the text under each likely separator and quote, and returns the best.
Sample guess_dialect(InputStream& input, TextPosition start, const ReadOptions& options);

/// Where the table starts in a sample.
struct TableStart {
  std::size_t row = 0;
  bool has_header = false;
};

/// `first` is the file that this one may continue; null if there is none.
TableStart guess_table_start(const Sample& sample, const ReadOptions& options, const FirstColumns* first);

/// Whether a row is as wide as those of the first file.
bool is_as_wide(const SampleRow& row, const FirstColumns& first);

struct MarksGuess {
  NumberMarks marks;
  std::string ambiguous_cell;  ///< One that other marks, which fit as well, would read as another number.
};

/// The marks under which most cells are numbers. `more_cells` are further evidence, from below the sample.
MarksGuess guess_marks(std::span<const SampleRow> rows, std::span<const std::string> more_cells, char separator,
                       const ReadOptions& options, std::string_view source);

/// Whether a cell is a number under any of the usual marks.
bool could_be_number(std::string_view cell);

/// The character that an option such as --separator names. "none" is 0.
std::optional<char> character_option(std::string_view name, std::string_view value);

}  // namespace spinet
