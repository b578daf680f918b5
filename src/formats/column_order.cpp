#include "formats/column_order.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/errors.h"
#include "data/column_lookup.h"

namespace spinet {
namespace {

std::string describe_block(const Block& block) {
  if (std::holds_alternative<std::monostate>(block.values)) return "named columns";
  if (std::holds_alternative<SparseView>(block.values)) return "sparse rows";
  const bool are_bytes = std::holds_alternative<MatrixView<const std::uint8_t>>(block.values);
  const std::vector<std::size_t> shape = block.shape.empty() ? std::vector{block.cols()} : block.shape;
  return fmt::format("rows of {} {}", fmt::join(shape, " x "), are_bytes ? "bytes" : "numbers");
}

}  // namespace

void ColumnOrder::fit(Table& table, const ReadOptions& options) {
  if (!source_) {
    source_ = table.source;
    has_header_ = table.has_header;
    for (const Column& column : table.columns) columns_.push_back({column.name});
    block_ = {.values = table.block.values, .shape = table.block.shape};
  }
  if (!options.expected) check_block(table);
  // A model for pixels takes them from a block or from columns, so its files may differ in that.
  if ((table.block.values.index() == 0) != (block_.values.index() == 0)) return;
  if (!std::ranges::equal(table.columns, columns_, {}, &Column::name, &Known::name)) {
    arrange(table, options.expected.has_value());
  }
  table.has_header = has_header_;
  for (std::size_t c = 0; !options.expected && c < columns_.size(); ++c) {
    Column& column = table.columns[c];
    if (columns_[c].is_text && column.has_text()) column.numbers = std::vector<double>();
    columns_[c].is_text = columns_[c].is_text || (!column.is_numeric() && !column.levels.empty());
  }
}

void ColumnOrder::keep_text_columns(ReadOptions& options) {
  if (source_ && !std::exchange(has_named_positions_, true)) {
    std::vector<std::string> names(columns_.size());
    std::ranges::transform(columns_, names.begin(), &Known::name);
    const ColumnLookup lookup(names);
    for (std::vector<std::string>* asked : {&options.targets, &options.keep_text}) {
      for (std::string& name : *asked) {
        if (const auto c = lookup.find(name)) name = names[*c];
      }
    }
  }
  for (Known& column : columns_) {
    if (column.is_text && !std::exchange(column.is_kept, true)) options.keep_text.push_back(column.name);
  }
}

void ColumnOrder::check_block(const Table& table) const {
  if (table.source == *source_ || describe_block(table.block) == describe_block(block_)) return;
  refuse("{} holds {}, but {} holds {}; the files of one input must be alike", table.source,
         describe_block(table.block), *source_, describe_block(block_));
}

void ColumnOrder::arrange(Table& table, bool for_model) const {
  const ColumnLookup lookup(table);
  std::vector<bool> is_taken(table.columns.size());
  std::vector<Column> arranged;
  for (const Known& known : columns_) {
    const auto c = lookup.find_name(known.name);
    if (c && !is_taken[*c]) {
      is_taken[*c] = true;
      arranged.push_back(std::move(table.columns[*c]));
      arranged.back().name = known.name;
    } else if (!for_model) {
      if (table.has_header && known.name == "1")
        refuse("{} has a header, and {} has none; name the file with the header first", table.source, *source_);
      refuse("{} lacks the column '{}', which {} has. {}", table.source, known.name, *source_,
             table.columns.empty() ? "It has no named columns" : "Its columns are " + lookup.list_names());
    }
  }
  if (const auto extra = std::ranges::find(is_taken, false); extra != is_taken.end() && !for_model) {
    refuse("{} has the column '{}', which {} lacks; the files of one input must have the same columns", table.source,
           table.columns[static_cast<std::size_t>(extra - is_taken.begin())].name, *source_);
  }
  if (!arranged.empty() || table.block.rows() > 0) table.columns = std::move(arranged);
}

}  // namespace spinet
