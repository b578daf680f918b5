#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/archive.h"
#include "core/features.h"
#include "formats/dictionary.h"
#include "spinet/table.h"

namespace spinet {

/// The rows of a block of any kind, in memory of its own.
class BlockRows {
 public:
  /// Refuses rows of another kind or size than the earlier ones. `source` is for that message.
  void add(const Block& block, RowList rows, std::string_view source);
  /// Valid until the next `add`.
  Block view() const;

  friend void transfer(Archive& archive, BlockRows& rows);

 private:
  decltype(Block::values) like_;  // its kind, rows and columns
  std::vector<size_t> shape_;
  AlignedVector<std::uint8_t> bytes_;
  SparseMatrix sparse_;
};

/// Joins rows of tables that have the same columns. A column that is text in any of them is text in the result.
class TableBuilder {
 public:
  void add(const Table& part, RowList rows);
  void add(const Table& part);

  size_t rows() const { return rows_; }
  Table finish() &&;

 private:
  void add_cells(size_t index, const Column& part, RowList rows);
  void add_text(size_t index, const Column& part, RowList rows);
  void add_lines(const Table& part, RowList rows);

  Table table_;
  size_t rows_ = 0;
  std::vector<Dictionary> levels_;
  std::shared_ptr<BlockRows> block_ = std::make_shared<BlockRows>();
};

/// Some rows of a table, in the order given.
Table take_rows(const Table& table, RowList rows);

/// The rows from 0 up to `count`.
std::vector<std::uint32_t> first_rows(size_t count);

/// The bytes that a row of a block takes.
size_t row_bytes(const Block& block, size_t row);

}  // namespace spinet
