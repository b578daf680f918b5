#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/csv/body.h"
#include "formats/dictionary.h"

namespace spinet {

/// A column while it is read. Threads that parse only look at it; it changes between rounds, unless it
/// `is_relayed`.
struct GrowingColumn {
  ColumnRole role;
  bool is_pixel = false;
  bool is_relayed = false;  ///< Whether its dictionary grows during this round, in a CodingRelay.
  std::string_view currency;
  std::size_t number_slot = 0;  ///< Its place among the columns that hold numbers.
  std::size_t text_slot = 0;
  std::vector<double> numbers;
  std::vector<std::int32_t> codes;
  Dictionary dictionary;

  bool is_mostly_distinct() const { return dictionary.size() * 2 > codes.size(); }
};

/// A text cell, with its code if the dictionary already had it.
struct TextCell {
  std::uint32_t begin;
  std::uint32_t size;
  std::uint32_t hash;
  std::int32_t code;
};

/// The values of one chunk, column by column.
struct ParsedChunk {
  const Chunk* chunk = nullptr;
  std::vector<Record> rows;
  std::vector<std::size_t> empty_lines;
  std::vector<std::size_t> header_lines;  ///< Where it is repeated.
  std::optional<Record> ragged;           ///< The row of another width at which parsing stopped.
  std::vector<Misfit> misfits;
  std::vector<Misfit> prices;  ///< Of each column of numbers, the first cell with a currency sign.
  bool has_marks = false;      ///< If the plan watches for them.
  bool has_quotes = false;
  std::vector<double> numbers;
  std::vector<TextCell> cells;

  /// Overwrites the cells that hold escapes with their content.
  void parse(Chunk& source, const BodyPlan& plan, const std::vector<GrowingColumn>& columns);

  const double* numbers_of(const GrowingColumn& column) const {
    return numbers.data() + column.number_slot * rows.size();
  }
  /// Adds the column's new cells, among the first `count`, to its dictionary.
  void code_cells(GrowingColumn& column, std::size_t count);

  const TextCell* cells_of(const GrowingColumn& column) const { return cells.data() + column.text_slot * rows.size(); }
};

}  // namespace spinet
