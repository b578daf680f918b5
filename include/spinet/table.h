#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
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

  bool is_numeric() const { return !numbers.empty(); }
  bool has_text() const { return !codes.empty(); }
};

/// A text column from its cells.
Column text_column(std::string name, std::span<const std::string> cells);

/// Numeric inputs that have positions and no names: pixels, an array, or sparse rows. They are never copied.
struct Block {
  std::variant<std::monostate, MatrixView<const std::uint8_t>, MatrixView<const float>, SparseView> values;
  std::vector<std::size_t> shape;     ///< Of one row where it is an image, such as {28, 28}.
  std::shared_ptr<const void> owner;  ///< Keeps the values alive; null where the caller does.

  std::size_t rows() const;
  std::size_t cols() const;
};

/// Rows of data as they were read: named columns, a block, or both (images and their "label" column).
struct Table {
  std::vector<Column> columns;
  Block block;
  std::string source = "the table";  ///< The file's name, for messages.
  bool has_header = true;

  std::size_t rows() const;
  /// Where a row came from, for messages: "sales.csv, line 12".
  std::string locate(std::size_t row) const;
};

}  // namespace spinet
