#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "spinet/matrix.h"

namespace spinet {

/// One named column: numbers, text, or both where numbers keep their spelling too.
struct Column {
  static constexpr std::int32_t kEmpty = -1;

  std::string name;                 ///< In a file with no header, the 1-based position.
  std::vector<double> numbers;      ///< NaN is a missing number. Empty in a text column.
  std::vector<std::int32_t> codes;  ///< For each row an index into `levels`, or kEmpty for an empty cell.
  std::vector<std::string> levels;  ///< The distinct cells, in order of first appearance.
  std::string currency;             ///< The sign that the numbers bore in their file, such as "$".

  bool is_numeric() const { return !numbers.empty(); }
  bool has_text() const { return !codes.empty(); }
};

/// A text column from its cells.
Column text_column(std::string name, std::span<const std::string> cells);

/// Rows of pixels that are on or off, for a Hopfield memory. Pixel i is bit i % 64 of word i / 64. Each row starts a
/// new word, and its spare bits are 0.
struct BitView {
  const std::uint64_t* on = nullptr;
  const std::uint64_t* known = nullptr;  ///< Null where every pixel is known. An unknown pixel is not on.
  std::size_t rows = 0;
  std::size_t cols = 0;
  bool is_signed = false;  ///< Whether off was given as -1, not 0.
};

/// Numeric inputs that have positions and no names: pixels, an array, or sparse rows. They are never copied.
struct Block {
  std::variant<std::monostate, MatrixView<const std::uint8_t>, MatrixView<const float>, MatrixView<const double>,
               SparseView, BitView>
      values;
  std::vector<std::size_t> shape;     ///< Of one row where it is an image, such as {28, 28}.
  std::shared_ptr<const void> owner;  ///< Keeps the values alive; null where the caller does.

  std::size_t rows() const;
  std::size_t cols() const;
};

enum class FileFormat { csv, libsvm, arff, npy, idx, png, pbm, grid };
constexpr auto names_of(FileFormat /*tag*/) {
  return std::to_array<std::string_view>({"csv", "libsvm", "arff", "npy", "idx", "png", "pbm", "grid"});
}

/// How numbers are spelled.
struct NumberMarks {
  char decimal = '.';
  char thousands = 0;  ///< 0 for none. A space stands for the no-break spaces too.

  bool operator==(const NumberMarks&) const = default;
};

/// What was guessed or given about a file. A model keeps that of its training file, to read later files alike.
struct FileLayout {
  FileFormat format = FileFormat::csv;
  bool header = true;
  std::vector<std::string> names;  ///< Of every column, in the file's order.
  char separator = ',';            ///< A space stands for any run of spaces and tabs.
  char quote = '"';                ///< 0 where quotes are ordinary characters.
  NumberMarks marks;
  std::vector<std::string> missing;  ///< The user's own marks for a missing value.
  std::size_t index_base = 1;        ///< LIBSVM: the index of the first column.
  std::size_t block_cols = 0;
  std::vector<std::size_t> block_shape;

  bool operator==(const FileLayout&) const = default;
};

/// A row's 1-based line in its file. The rows after it, up to the next mark, stand on the lines that follow.
struct LineMark {
  std::size_t row = 0;
  std::size_t line = 0;
  std::size_t file = 0;  ///< An index into the table's `files`, if it has any.
};

/// Rows of data as they were read: named columns, a block, or both (images and their "label" column).
struct Table {
  std::vector<Column> columns;
  Block block;
  std::string source = "the table";  ///< The file's name, for messages.
  bool has_header = true;
  FileLayout layout;
  std::vector<LineMark> lines;     ///< Ascending. Empty where the source has no lines.
  std::vector<std::string> files;  ///< Where the rows come from several.
  std::size_t first_row = 0;       ///< Of a batch: the rows of its file that came before.

  std::size_t rows() const;
  /// By name or 1-based position. Throws InputError, with the names at hand, if there is none.
  const Column& column(std::string_view name) const;
  /// Where a row came from, for messages: "sales.csv, line 12".
  std::string locate(std::size_t row) const;
};

}  // namespace spinet
