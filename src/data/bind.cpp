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
#include "data/dates.h"
#include "data/input_binder.h"
#include "data/letter_case.h"
#include "data/levels.h"
#include "data/word_table.h"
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

/// Sparse rows do not state their width: a narrower block is widened, and entries past the model's width are dropped.
Block fit_sparse_block(SparseView sparse, const Table& table, size_t cols, size_t& dropped) {
  Block block = table.block;
  if (sparse.cols > cols) {
    const auto kept = std::make_shared<SparseMatrix>();
    for (size_t row = 0; row < sparse.rows; ++row) {
      for (size_t i = sparse.offsets[row]; i < sparse.offsets[row + 1]; ++i) {
        if (sparse.indices[i] < cols) kept->add(sparse.indices[i], sparse.values[i]);
      }
      kept->end_row();
    }
    dropped += sparse.offsets[sparse.rows] - sparse.offsets[0] - kept->indices.size();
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

Block bind_block(const Schema& schema, const Table& table, size_t& dropped) {
  if (schema.block_cols == 0) return {};
  if (std::holds_alternative<BitView>(table.block.values)) {
    refuse("{} was read as bits, for a Hopfield memory, which does not predict; use recall", table.source);
  }
  if (const auto* sparse = std::get_if<SparseView>(&table.block.values)) {
    return fit_sparse_block(*sparse, table, schema.block_cols, dropped);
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

/// One input, with its index and its count of the cells that the model cannot use.
class InputBinder::Input {
 public:
  explicit Input(const InputSpec& spec) : spec_(&spec), date_order_(spec.date_order) {}

  void bind(const Table& table, const Column& column, FrameColumn& bound) {
    if (table.first_row == 0) date_order_ = spec_->date_order;
    if (Column storage; spec_->kind == ColumnKind::text) {
      // An index pays only from the second batch on.
      if (std::exchange(has_bound_, true) && !words_)
        words_ = std::make_unique<WordTable>(index_words(spec_->categories));
      const Column& text = as_text(column, storage);
      bound.counts = words_ ? count_words(text, *words_, spec_->word_pairs)
                            : count_words(text, spec_->categories, spec_->word_pairs);
      bound.counts.cols = spec_->categories.size();
    } else if (spec_->kind == ColumnKind::category) {
      bind_categories(table, as_text(column, storage), bound);
    } else {
      bind_numbers(table, column, bound);
    }
  }

  /// May be empty.
  std::string notice(size_t rows) const {
    if (odd_cells_ == 0) return {};
    const InputSpec& input = *spec_;
    if (input.kind != ColumnKind::category) {
      return fmt::format("column '{}' has {} with {}, counted as missing, such as '{:.60}' ({})", input.name,
                         counted(odd_cells_, "cell"),
                         input.is_spelled                 ? "neither yes nor no"
                         : input.kind == ColumnKind::date ? "no date"
                                                          : "no finite number",
                         example_, place_);
    }
    const auto similar = index_->find_similar(example_);
    // Where rare values were pooled, the model has learnt what to do with others; say so only if hardly any is known.
    if (input.has_rare && !similar && (input.categories.empty() || 10 * odd_cells_ < 9 * rows)) return {};
    return fmt::format("column '{}' has {} with a value {} in training, such as '{:.60}'{}", input.name,
                       counted(odd_cells_, "cell"), input.has_rare ? "rare or unseen" : "unseen", example_,
                       similar ? fmt::format(" (training had '{:.60}')", input.categories[*similar]) : "");
  }

 private:
  void count_odd(size_t cells, const Table& table, const Column& column, size_t first_row) {
    if (cells > 0 && odd_cells_ == 0) {
      example_ = cell_text(column, first_row);
      place_ = table.locate(first_row);
    }
    odd_cells_ += cells;
  }

  void bind_categories(const Table& table, const Column& text, FrameColumn& bound) {
    if (!index_ || marks_ != table.layout.marks) {
      marks_ = table.layout.marks;
      index_ = std::make_unique<ValueIndex>(spec_->categories, marks_);
    }
    std::vector<std::int32_t> codes(text.levels.size());
    parallel_blocks(codes.size(), kLevelsPerTask, [&](size_t first, size_t count) {
      for (size_t level = first; level < first + count; ++level) {
        const auto code = index_->find(text.levels[level]);
        codes[level] =
            code ? *code : (is_missing_mark(text.levels[level]) ? FrameColumn::kMissing : FrameColumn::kUnseen);
      }
    });
    for (size_t level = 0; level < codes.size(); ++level) {
      if (codes[level] == FrameColumn::kUnseen) codes[level] = find_in_other_case(text.levels[level], table);
    }
    bound.codes = large_vector<std::int32_t>(text.codes.size());
    spread_levels<std::int32_t>(text, codes, FrameColumn::kMissing, bound.codes.data());
    if (std::ranges::find(codes, FrameColumn::kUnseen) == codes.end()) return;
    count_odd(std::ranges::count(bound.codes, FrameColumn::kUnseen), table, text,
              std::ranges::find(bound.codes, FrameColumn::kUnseen) - bound.codes.begin());
  }

  std::int32_t find_in_other_case(std::string_view cell, const Table& table) {
    if (!other_cases_)
      other_cases_ = std::make_unique<OtherCases>(other_cases(spec_->categories, table.layout.missing));
    const auto found = other_cases_->find(trim(cell));
    return found == other_cases_->end() ? FrameColumn::kUnseen : found->second;
  }

  // The first batch that tells day from month does so for the rest of its file.
  Converted bind_dates(const Table& table, const Column& column, Strays strays) {
    Converted converted = to_dates(table, column, date_order_, strays);
    const auto tells = [](const std::string& cell) {
      return parse_date(cell, DateOrder::dmy) != parse_date(cell, DateOrder::mdy);
    };
    if (!date_order_ && converted.date_order && std::ranges::any_of(column.levels, tells))
      date_order_ = converted.date_order;
    return converted;
  }

  void bind_numbers(const Table& table, const Column& column, FrameColumn& bound) {
    const Strays strays = spec_->has_strays ? Strays::missing : Strays::refuse;
    Converted converted = spec_->kind == ColumnKind::number ? to_numbers(table, column, strays)
                          : spec_->kind == ColumnKind::date ? bind_dates(table, column, strays)
                          : spec_->is_spelled               ? to_booleans(column)
                                                            : to_bits_or_numbers(table, column);
    if (!spec_->currency.empty()) require_currency(table, column, spec_->currency);
    bound.numbers = converted.numbers;
    bound.owner = std::move(converted.owner);
    count_odd(converted.strays, table, column, converted.first_stray);
  }

  const InputSpec* spec_;
  std::unique_ptr<ValueIndex> index_;
  NumberMarks marks_;  // that the index was built for
  std::unique_ptr<OtherCases> other_cases_;
  std::unique_ptr<WordTable> words_;
  bool has_bound_ = false;
  std::optional<DateOrder> date_order_;
  size_t odd_cells_ = 0;
  std::string example_;
  std::string place_;
};

InputBinder::InputBinder(const Schema& schema) : schema_(schema), inputs_(schema.inputs.begin(), schema.inputs.end()) {}
InputBinder::~InputBinder() = default;

Frame InputBinder::bind(const Table& table, WordCounts ready) {
  check_lengths(table);
  const std::vector<const Column*> columns = find_inputs(schema_, table);
  Frame frame{.rows = table.rows(),
              .columns = std::vector<FrameColumn>(columns.size()),
              .block = bind_block(schema_, table, dropped_)};
  sources_.add(table);
  rows_ += frame.rows;
  for (size_t i = 0, next = 0; next < ready.size(); ++i) {
    if (schema_.inputs[i].kind == ColumnKind::text) frame.columns[i].counts = std::move(ready[next++]);
  }
  const auto bind_column = [&](size_t i) {
    if (ready.empty() || schema_.inputs[i].kind != ColumnKind::text)
      inputs_[i].bind(table, *columns[i], frame.columns[i]);
  };
  if (frame.rows * columns.size() < kCellsPerTask) {  // too little to start a thread for
    for (size_t i = 0; i < columns.size(); ++i) bind_column(i);
  } else {
    for_each_column(columns.size(), bind_column);
  }
  return frame;
}

void InputBinder::finish(const Run& run) const {
  constexpr size_t kNoticesShown = 10;
  if (!run.on_notice) return;
  if (dropped_ > 0) {
    run.notice(fmt::format("{}: ignored {} past the model's {} columns", sources_.text(), counted(dropped_, "value"),
                           schema_.block_cols));
  }
  size_t notices = 0;
  for (const Input& input : inputs_) {
    if (const std::string text = input.notice(rows_); !text.empty() && notices++ < kNoticesShown) run.notice(text);
  }
  if (notices > kNoticesShown)
    run.notice(fmt::format("and the like for {}", counted(notices - kNoticesShown, "more column")));
}

Frame bind(const Schema& schema, const Table& table, const Run& run, WordCounts ready) {
  InputBinder binder(schema);
  Frame frame = binder.bind(table, std::move(ready));
  binder.finish(run);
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
