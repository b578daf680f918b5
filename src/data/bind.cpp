#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/levels.h"
#include "data/schema.h"
#include "data/words.h"

namespace spinet {
namespace {

std::vector<const Column*> find_inputs(const Schema& schema, const Table& table) {
  std::vector<const Column*> columns;
  columns.reserve(schema.inputs.size());
  // Most tables have the training file's names in its order, which needs no index.
  for (const Column& column : table.columns) {
    if (columns.size() < schema.inputs.size() && column.name == schema.inputs[columns.size()].name) {
      columns.push_back(&column);
    }
  }
  if (columns.size() == schema.inputs.size()) return columns;

  columns.clear();
  const ColumnLookup lookup(table);
  std::vector<std::string> lacking;
  std::vector<const InputSpec*> taken_by(table.columns.size());
  for (const InputSpec& input : schema.inputs) {
    const auto index = lookup.find_name(input.name);
    if (index && taken_by[*index] == nullptr) {
      taken_by[*index] = &input;
      columns.push_back(&table.columns[*index]);
    } else {
      lacking.push_back(index && table.columns[*index].name == input.name ? taken_by[*index]->name : input.name);
    }
  }
  if (lacking.empty()) return columns;
  const bool may_lack_header = table.has_header && columns.empty() && table.columns.size() >= schema.inputs.size();
  refuse("{} lacks the {} {}, which the model needs. {}{}", table.source, lacking.size() == 1 ? "column" : "columns",
         quote_some(lacking, 10),
         table.columns.empty() ? "It has no named columns" : "Its columns are " + lookup.list_names(),
         may_lack_header ? ". If its first row is data, in the training file's order, give --header no" : "");
}

/// Returns a notice, or nothing.
std::string bind_categories(const InputSpec& input, const Table& table, const Column& column, FrameColumn& bound) {
  Column storage;
  const Column& text = as_text(column, storage);
  ValueIndex index(input.categories, table.layout.marks);
  std::vector<std::int32_t> codes(text.levels.size());
  parallel_blocks(codes.size(), kLevelsPerTask, [&](size_t first, size_t count) {
    for (size_t level = first; level < first + count; ++level) {
      const auto code = index.find(text.levels[level]);
      codes[level] =
          code ? *code : (is_missing_mark(text.levels[level]) ? FrameColumn::kMissing : FrameColumn::kUnseen);
    }
  });
  bound.codes = large_vector<std::int32_t>(text.codes.size());
  spread_levels<std::int32_t>(text, codes, FrameColumn::kMissing, bound.codes.data());

  if (std::ranges::find(codes, FrameColumn::kUnseen) == codes.end()) return {};
  const size_t unseen = std::ranges::count(bound.codes, FrameColumn::kUnseen);
  if (unseen == 0) return {};
  const std::string example =
      cell_text(text, std::ranges::find(bound.codes, FrameColumn::kUnseen) - bound.codes.begin());
  const auto similar = index.find_similar(example);
  // Where rare values were pooled, the model has learnt what to do with others; say so only if hardly any is known.
  if (input.has_rare && !similar && (input.categories.empty() || 10 * unseen < 9 * bound.codes.size())) return {};
  return fmt::format("column '{}' has {} with a value {} in training, such as '{:.60}'{}", input.name,
                     counted(unseen, "cell"), input.has_rare ? "rare or unseen" : "unseen", example,
                     similar ? fmt::format(" (training had '{:.60}')", input.categories[*similar]) : "");
}

std::string bind_numbers(const InputSpec& input, const Table& table, const Column& column, FrameColumn& bound) {
  const Strays strays = input.has_strays ? Strays::missing : Strays::refuse;
  Converted converted = input.kind == ColumnKind::number ? to_numbers(table, column, strays)
                        : input.kind == ColumnKind::date ? to_dates(table, column, input.date_order, strays)
                        : input.is_spelled               ? to_booleans(column)
                                                         : to_bits_or_numbers(table, column);
  if (!input.currency.empty()) require_currency(table, column, input.currency);
  bound.numbers = converted.numbers;
  bound.owner = std::move(converted.owner);
  if (converted.strays == 0) return {};
  return fmt::format("column '{}' has {} with {}, counted as missing, such as '{:.60}' ({})", input.name,
                     counted(converted.strays, "cell"),
                     input.is_spelled                 ? "neither yes nor no"
                     : input.kind == ColumnKind::date ? "no date"
                                                      : "no finite number",
                     cell_text(column, converted.first_stray), table.locate(converted.first_stray));
}

/// Sparse rows do not state their width: a narrower block is widened, and entries past the model's width are dropped.
Block fit_sparse_block(SparseView sparse, const Table& table, size_t cols, const Run& run) {
  Block block = table.block;
  if (sparse.cols > cols) {
    const auto kept = std::make_shared<SparseMatrix>();
    for (size_t row = 0; row < sparse.rows; ++row) {
      for (size_t i = sparse.offsets[row]; i < sparse.offsets[row + 1]; ++i) {
        if (sparse.indices[i] < cols) kept->add(sparse.indices[i], sparse.values[i]);
      }
      kept->end_row();
    }
    if (const size_t dropped = sparse.offsets[sparse.rows] - sparse.offsets[0] - kept->indices.size(); dropped > 0) {
      run.notice(
          fmt::format("{}: ignored {} past the model's {} columns", table.source, counted(dropped, "value"), cols));
    }
    sparse = kept->view();
    block.owner = kept;
  }
  sparse.cols = cols;
  block.values = sparse;
  return block;
}

/// The same numbers may come as a CSV file: every column but the targets, in order.
Block block_from_columns(const Schema& schema, const Table& table) {
  const ColumnLookup lookup(table);
  std::vector<bool> is_value(table.columns.size(), true);
  for (const std::string& target : schema.targets) {
    if (const auto index = lookup.find_name(target)) is_value[*index] = false;
  }
  if (const size_t count = std::ranges::count(is_value, true); count != schema.block_cols || !schema.inputs.empty()) {
    refuse("the model takes {} numbers a row, without names, but {} has {}", schema.block_cols, table.source,
           counted(count, "column"));
  }
  const auto matrix = std::make_shared<Matrix<float>>(table.rows(), schema.block_cols);
  for (size_t i = 0, col = 0; i < table.columns.size(); ++i) {
    if (!is_value[i]) continue;
    const Converted converted = to_numbers(table, table.columns[i], Strays::refuse);
    for (size_t row = 0; row < matrix->rows(); ++row) (*matrix)(row, col) = static_cast<float>(converted.numbers[row]);
    ++col;
  }
  return {.values = std::as_const(*matrix).view(), .shape = schema.block_shape, .owner = matrix};
}

Block bind_block(const Schema& schema, const Table& table, const Run& run) {
  if (schema.block_cols == 0) return {};
  if (std::holds_alternative<BitView>(table.block.values)) {
    refuse("{} was read as bits, for a Hopfield memory, which does not predict; use recall", table.source);
  }
  if (const auto* sparse = std::get_if<SparseView>(&table.block.values)) {
    return fit_sparse_block(*sparse, table, schema.block_cols, run);
  }
  if (table.block.cols() == 0) return block_from_columns(schema, table);
  const bool are_images = schema.block_shape.size() > 1 && table.block.shape.size() > 1;
  if (are_images &&
      !std::equal(schema.block_shape.begin(), schema.block_shape.begin() + 2, table.block.shape.begin())) {
    refuse("the model takes images of {}, but those of {} are {}", fmt::join(schema.block_shape, " x "), table.source,
           fmt::join(table.block.shape, " x "));
  }
  if (table.block.cols() != schema.block_cols) {
    refuse("the model takes {} numbers a row, but {} has {}", schema.block_cols, table.source, table.block.cols());
  }
  return table.block;
}

}  // namespace

Frame bind(const Schema& schema, const Table& table, const Run& run, WordCounts ready) {
  constexpr size_t kNoticesShown = 10;
  check_lengths(table);
  const std::vector<const Column*> columns = find_inputs(schema, table);
  Frame frame{.rows = table.rows(),
              .columns = std::vector<FrameColumn>(columns.size()),
              .block = bind_block(schema, table, run)};
  for (size_t i = 0, next = 0; next < ready.size(); ++i) {
    if (schema.inputs[i].kind == ColumnKind::text) frame.columns[i].counts = std::move(ready[next++]);
  }
  std::vector<std::string> notices(columns.size());
  const auto bind_column = [&](size_t i) {
    const InputSpec& input = schema.inputs[i];
    if (Column storage; input.kind == ColumnKind::text) {
      if (ready.empty())
        frame.columns[i].counts = count_words(as_text(*columns[i], storage), input.categories, input.word_pairs);
      return;
    }
    notices[i] = input.kind == ColumnKind::category ? bind_categories(input, table, *columns[i], frame.columns[i])
                                                    : bind_numbers(input, table, *columns[i], frame.columns[i]);
  };
  if (frame.rows * columns.size() < kCellsPerTask) {  // too little to start a thread for
    for (size_t i = 0; i < columns.size(); ++i) bind_column(i);
  } else {
    for_each_column(columns.size(), bind_column);
  }
  std::erase(notices, "");
  for (size_t i = 0; i < std::min(notices.size(), kNoticesShown); ++i) run.notice(notices[i]);
  if (notices.size() > kNoticesShown) {
    run.notice(fmt::format("and the like for {}", counted(notices.size() - kNoticesShown, "more column")));
  }
  return frame;
}

ReadOptions read_options_for(const Schema& schema, ReadOptions options) {
  ExpectedColumns expected{.layout = schema.layout, .targets = schema.targets};
  for (const InputSpec& input : schema.inputs) {
    const bool is_number = input.kind == ColumnKind::number;
    if (is_number && !input.has_strays) expected.numbers.push_back(input.name);
    if (!is_number && input.kind != ColumnKind::boolean) expected.text.push_back(input.name);
  }
  options.expected = std::move(expected);
  return options;
}

}  // namespace spinet
