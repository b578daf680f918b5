#include "stream/table_builder.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/errors.h"
#include "data/levels.h"

namespace spinet {
namespace {

template <class T>
std::span<const std::byte> bytes_of_row(MatrixView<const T> view, size_t row) {
  return std::as_bytes(view[row]);
}

std::span<const std::byte> bytes_of_row(const BitView& view, size_t row) {
  const size_t words = ceil_div(view.cols, 64);
  return std::as_bytes(std::span(view.on + row * words, words));
}

/// Numbers as their file would spell them.
Column spelled(const Column& column, NumberMarks marks) {
  Column text;
  as_text(column, text);
  for (std::string& level : text.levels) {
    std::ranges::replace(level, '.', marks.decimal);
    if (!level.ends_with("inf")) level.insert(0, column.currency);
  }
  return text;
}

}  // namespace

void BlockRows::add(const Block& block, RowList rows, std::string_view source) {
  const Block before{like_};
  const bool is_first = before.rows() == 0;
  const bool is_sparse = std::holds_alternative<SparseView>(block.values);
  if (!is_first && (like_.index() != block.values.index() || (!is_sparse && before.cols() != block.cols()))) {
    refuse("the rows of {} differ in width or in their type of number from those of the other files", source);
  }
  if (is_first) {
    like_ = block.values;
    shape_ = block.shape;
  }
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (std::is_same_v<View, SparseView>) {
          std::get<View>(like_).cols = std::max(before.cols(), view.cols);
          for (const size_t row : rows) {
            const size_t first = view.offsets[row];
            const size_t end = view.offsets[row + 1];
            sparse_.indices.insert(sparse_.indices.end(), view.indices + first, view.indices + end);
            sparse_.values.insert(sparse_.values.end(), view.values + first, view.values + end);
            sparse_.end_row();
          }
        } else if constexpr (!std::is_same_v<View, std::monostate>) {
          if constexpr (std::is_same_v<View, BitView>) {
            if (view.known != nullptr) refuse("{} has unknown pixels; a pattern to store must be whole", source);
          }
          for (const size_t row : rows) {
            const std::span<const std::byte> bytes = bytes_of_row(view, row);
            const auto* start = reinterpret_cast<const std::uint8_t*>(bytes.data());
            bytes_.insert(bytes_.end(), start, start + bytes.size());
          }
        }
        if constexpr (requires { view.rows; }) std::get<View>(like_).rows = before.rows() + rows.size();
      },
      block.values);
}

Block BlockRows::view() const {
  Block block{like_, shape_};
  std::visit(
      [&]<class View>(View& view) {
        if constexpr (std::is_same_v<View, SparseView>) {
          view = {sparse_.offsets.data(), sparse_.indices.data(), sparse_.values.data(), view.rows, view.cols};
        } else if constexpr (std::is_same_v<View, BitView>) {
          view.on = reinterpret_cast<const std::uint64_t*>(bytes_.data());
        } else if constexpr (!std::is_same_v<View, std::monostate>) {
          view = {reinterpret_cast<decltype(view.data)>(bytes_.data()), view.rows, view.cols};
        }
      },
      block.values);
  return block;
}

void transfer(Archive& archive, BlockRows& rows) {
  archive(rows.like_, rows.shape_, rows.bytes_, rows.sparse_.offsets, rows.sparse_.indices, rows.sparse_.values);
}

void TableBuilder::add(const Table& part) { add(part, first_rows(part.rows())); }

void TableBuilder::add(const Table& part, RowList rows) {
  if (rows.empty()) return;
  if (rows_ == 0) {
    table_ = {.source = part.source, .has_header = part.has_header, .layout = part.layout};
    for (const Column& column : part.columns) table_.columns.push_back({.name = column.name});
    levels_.resize(part.columns.size());
  }
  if (!std::ranges::equal(part.columns, table_.columns, {}, &Column::name, &Column::name)) {
    refuse("{} and {} differ in their columns", part.source, table_.source);
  }
  const auto add_column = [&](size_t i) { add_cells(i, part.columns[i], rows); };
  if (rows.size() * levels_.size() < kCellsPerTask) {
    for (size_t i = 0; i < levels_.size(); ++i) add_column(i);
  } else {
    parallel_for(levels_.size(), add_column);
  }
  block_->add(part.block, rows, part.source);
  add_lines(part, rows);
  rows_ += rows.size();
}

void TableBuilder::add_cells(size_t index, const Column& part, RowList rows) {
  Column& column = table_.columns[index];
  const bool is_first = rows_ == 0;
  // Amounts in two currencies become text with their signs, as in one file. Whoever uses the column refuses them.
  const bool is_alike = column.currency.empty() || part.currency.empty() || column.currency == part.currency;
  if (part.is_numeric() && (is_first || column.is_numeric()) && is_alike) {
    if (column.currency.empty()) column.currency = part.currency;
    const size_t before = column.numbers.size();
    column.numbers.resize(before + rows.size());
    std::ranges::transform(rows, &column.numbers[before], [&](size_t row) { return part.numbers[row]; });
    if (part.has_text() && (is_first || column.has_text())) return add_text(index, part, rows);
    column.codes = {};
    levels_[index] = {};
    return;
  }
  if (column.is_numeric() && !column.has_text())
    add_text(index, spelled(column, table_.layout.marks), first_rows(rows_));
  column.numbers = {};
  if (part.has_text()) {
    add_text(index, part, rows);
  } else {
    add_text(index, spelled(part, table_.layout.marks), rows);
  }
}

void TableBuilder::add_text(size_t index, const Column& part, RowList rows) {
  std::vector<std::int32_t> own(part.levels.size(), Dictionary::kAbsent);
  std::vector<std::int32_t>& codes = table_.columns[index].codes;
  for (const size_t row : rows) {
    const std::int32_t level = part.codes[row];
    if (level != Column::kEmpty && own[level] == Dictionary::kAbsent) {
      own[level] = levels_[index].add(part.levels[level], Dictionary::hash(part.levels[level]));
    }
    codes.push_back(level == Column::kEmpty ? level : own[level]);
  }
}

void TableBuilder::add_lines(const Table& part, RowList rows) {
  if (part.lines.empty()) return;
  std::vector<size_t> files;
  for (const std::string& name : part.files.empty() ? std::span(&part.source, 1) : std::span(part.files)) {
    files.push_back(std::ranges::find(table_.files, name) - table_.files.begin());
    if (files.back() == table_.files.size()) table_.files.push_back(name);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    const LineMark& from = *std::prev(std::ranges::upper_bound(part.lines, rows[i], {}, &LineMark::row));
    const LineMark mark{rows_ + i, from.line + (rows[i] - from.row), files[from.file]};
    const LineMark* last = table_.lines.empty() ? nullptr : &table_.lines.back();
    if (last == nullptr || last->file != mark.file || last->line + (mark.row - last->row) != mark.line) {
      table_.lines.push_back(mark);
    }
  }
}

Table TableBuilder::finish() && {
  for (size_t i = 0; i < levels_.size(); ++i) table_.columns[i].levels = std::move(levels_[i].levels());
  table_.block = block_->view();
  table_.block.owner = std::move(block_);
  table_.layout.block_cols = table_.block.cols();
  return std::move(table_);
}

Table take_rows(const Table& table, RowList rows) {
  TableBuilder builder;
  builder.add(table, rows);
  return std::move(builder).finish();
}

std::vector<std::uint32_t> first_rows(size_t count) {
  std::vector<std::uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

size_t row_bytes(const Block& block, size_t row) {
  return std::visit(
      [&]<class View>(const View& view) -> size_t {
        if constexpr (std::is_same_v<View, SparseView>) {
          return 8 * (view.offsets[row + 1] - view.offsets[row]);
        } else if constexpr (!std::is_same_v<View, std::monostate>) {
          return bytes_of_row(view, row).size();
        }
        return 0;
      },
      block.values);
}

}  // namespace spinet
