#include "formats/csv/body.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"
#include "data/cells.h"
#include "formats/bit_rows.h"
#include "formats/csv/coding_relay.h"
#include "formats/growth.h"

namespace spinet {
namespace {

// Threads parse a round of chunks, each whole; then they append the round to the columns, each a few columns.
class BodyReader {
 public:
  BodyReader(ChunkSource& source, std::span<ParsedChunk> parsed, const BodyPlan& plan)
      : plan_(plan), source_(source), columns_(plan.roles.size()), parsed_(parsed) {
    source.start_batch(plan.start, plan.dialect, chunk_bytes(plan));
    body_.table.source = source.name();
    for (size_t c = 0; c < plan.currencies.size(); ++c) columns_[c].currency = plan.currencies[c];
    for (const size_t c : plan.pixels) columns_[c].is_pixel = true;
    for (size_t c = 0; c < columns_.size(); ++c) {
      columns_[c].role = plan.roles[c];
      if (c == 0) continue;
      columns_[c].number_slot = columns_[c - 1].number_slot + (plan.roles[c - 1].numbers ? 1 : 0);
      columns_[c].text_slot = columns_[c - 1].text_slot + (plan.roles[c - 1].has_text() ? 1 : 0);
    }
  }

  Body read(const Run& run) {
    while (!is_done()) {
      check_not_stopped(run, body_.table.source);
      const size_t chunks = parse_round();
      if (chunks == 0) break;
      taken_.clear();
      while (taken_.size() < chunks && !is_done()) taken_.push_back(accept(parsed_[taken_.size()]));
      if (body_.misfits.empty()) append_round();
    }
    if (body_.misfits.empty() && !body_.fault) finish(run);
    return std::move(body_);
  }

 private:
  // In a wide file a chunk still needs several rows, to pay for its visit to each column.
  static size_t chunk_bytes(const BodyPlan& plan) {
    if (!plan.pixels.empty()) return std::max(2 * plan.row_bytes, ChunkSource::kChunkBytes);  // these go row by row
    return std::clamp(plan.row_bytes * 16, ChunkSource::kChunkBytes, ChunkSource::kChunkBytes * 8);
  }

  size_t parse_round() {
    constexpr size_t kFewestRows = 256;  // in a chunk, to pay for a turn in the relay
    const bool can_relay = body_.misfits.empty() && plan_.max_rows > kMaxTableRows &&
                           plan_.row_bytes * kFewestRows < ChunkSource::kChunkBytes;
    for (GrowingColumn& column : columns_) {
      column.is_relayed = can_relay && column.role.has_text() && (rows_ == 0 || column.is_mostly_distinct());
    }
    CodingRelay relay(columns_, parsed_);
    return source_.next_round(plan_.max_rows - rows_, [&](size_t i, Chunk& chunk) {
      parsed_[i].parse(chunk, plan_, columns_);
      relay.pass(i);
    });
  }

  bool is_done() const {
    return rows_ == plan_.max_rows || body_.fault || (plan_.stop_at_misfit && !body_.misfits.empty());
  }

  // Takes note of a chunk's troubles, as far as its rows are wanted. Returns how many are.
  size_t accept(ParsedChunk& parsed) {
    const size_t count = std::min(parsed.rows.size(), plan_.max_rows - rows_);
    rows_ += count;
    if (count > 0) last_line_ = parsed.rows[count - 1].line;
    for (const size_t line : parsed.empty_lines) {
      if (plan_.keep_empty_rows) empty_lines_.push_back(line);
    }
    if (count > 0) {
      const auto above =
          static_cast<size_t>(std::ranges::lower_bound(parsed.empty_lines, last_line_) - parsed.empty_lines.begin());
      body_.empty_rows = seen_empty_ + above;
    }
    body_.has_marks = body_.has_marks || parsed.has_marks;
    body_.has_quotes = body_.has_quotes || parsed.has_quotes;
    for (const size_t line : parsed.header_lines) body_.repeated_headers += rows_ < plan_.max_rows || line < last_line_;
    seen_empty_ += parsed.empty_lines.size();
    for (const Misfit& price : parsed.prices) {
      std::string_view& currency = columns_[price.column].currency;
      if (currency.empty()) currency = currency_sign(price.cell);
      if (currency != currency_sign(price.cell)) parsed.misfits.push_back(price);
    }
    for (Misfit& misfit : parsed.misfits) {
      ColumnRole& role = columns_[misfit.column].role;
      if (misfit.line > last_line_ || !role.numbers) continue;
      role.numbers = false;
      body_.misfits.push_back(std::move(misfit));
    }
    if (rows_ == plan_.max_rows) return count;
    if (parsed.ragged) refuse_ragged(*parsed.ragged);
    body_.fault = parsed.chunk->fault();
    return count;
  }

  [[noreturn]] void refuse_ragged(const Record& row) const {
    refuse("{}, line {}: expected {} cell{} as in the rows above, found {}; {}", body_.table.source, row.line,
           columns_.size(), columns_.size() == 1 ? "" : "s", row.cells,
           row.cells > columns_.size() ? "put quotes around a cell that holds the separator, or give --separator"
                                       : "complete or remove the line, or give --skip for lines above the table");
  }

  void append_round() {
    const double growth =
        std::min(source_.growth(), static_cast<double>(plan_.max_rows) / static_cast<double>(rows_ + 1));
    const size_t row_bytes = (columns_.back().number_slot + 1 - plan_.pixels.size()) * sizeof(double) +
                             plan_.pixels.size() / 8 + (columns_.back().text_slot + 1) * sizeof(std::int32_t);
    check_memory(static_cast<double>(rows_) * static_cast<double>(row_bytes), body_.table.source);
    if (rows_ > kMaxTableRows) refuse("{} has more than the limit of {} rows", body_.table.source, kMaxTableRows);
    const size_t tasks = columns_.size() + 1;
    parallel_blocks(tasks, taken_.size() == 1 ? tasks : tasks / 64 + 1, [&](size_t first, size_t count) {
      if (first == 0) append_lines(growth);
      for (size_t task = std::max<size_t>(first, 1); task < first + count; ++task) {
        GrowingColumn& column = columns_[task - 1];
        if (column.role.numbers && !column.is_pixel) append_numbers(column, growth);
        if (column.role.has_text()) append_text(column, growth);
      }
    });
    if (!plan_.pixels.empty()) append_bits(growth);
  }

  void append_lines(double growth) {
    std::vector<LineMark>& marks = body_.table.lines;
    size_t row = rows_ - std::accumulate(taken_.begin(), taken_.end(), size_t{0});
    for (size_t i = 0; i < taken_.size(); ++i) {
      if (taken_[i] == 0) continue;
      const auto rows = std::span(parsed_[i].rows).first(taken_[i]);
      if (marks.size() * 2 > row) make_room(marks, marks.size() + rows_ - row, growth);  // rows span several lines
      const bool are_adjacent = rows.back().line - rows[0].line + 1 == rows.size();
      for (size_t r = 0; r < (are_adjacent ? 1 : rows.size()); ++r) mark_line(body_.table, row + r, rows[r].line);
      row += rows.size();
    }
  }

  void append_bits(double growth) {
    if (bits_.rows() == 0) bits_.reserve(static_cast<size_t>(1.1 * std::min(growth, 1e3) * static_cast<double>(rows_)));
    std::vector<size_t> slots;
    slots.reserve(plan_.pixels.size());
    for (const size_t c : plan_.pixels) slots.push_back(columns_[c].number_slot);
    std::vector<float> values(slots.size());
    for (size_t i = 0; i < taken_.size(); ++i) {
      const double* numbers = parsed_[i].numbers.data();
      for (size_t r = 0, rows = parsed_[i].rows.size(); r < taken_[i]; ++r) {
        for (size_t k = 0; k < slots.size(); ++k) values[k] = static_cast<float>(numbers[slots[k] * rows + r]);
        const size_t k = bits_.add_numbers(values);
        if (k == values.size()) continue;
        refuse("{}, line {}: column '{}' {}", body_.table.source, parsed_[i].rows[r].line, plan_.names[plan_.pixels[k]],
               bits_.explain(values[k]));
      }
    }
  }

  void append_numbers(GrowingColumn& column, double growth) const {
    make_room(column.numbers, rows_, growth);
    for (size_t i = 0; i < taken_.size(); ++i) {
      const double* numbers = parsed_[i].numbers_of(column);
      column.numbers.insert(column.numbers.end(), numbers, numbers + taken_[i]);
    }
  }

  void append_text(GrowingColumn& column, double growth) const {
    const size_t earlier = column.codes.size();
    make_room(column.codes, rows_, growth);
    column.codes.resize(rows_);
    for (size_t i = 0, row = earlier; i < taken_.size(); ++i) {
      if (!column.is_relayed) parsed_[i].code_cells(column, taken_[i]);
      for (const TextCell& cell : std::span(parsed_[i].cells_of(column), taken_[i])) column.codes[row++] = cell.code;
    }
    if (growth > 1 && column.is_mostly_distinct()) {  // room for the next round, and likely for all
      const size_t needed = column.dictionary.size() + rows_ - earlier;
      column.dictionary.reserve(needed,
                                growth * static_cast<double>(column.dictionary.size()) / static_cast<double>(needed));
    }
    if (column.role.has_too_many_labels(column.dictionary.size())) {
      column.role.spelling = Spelling::dropped;
      column.codes = std::vector<std::int32_t>();
      column.dictionary = {};
    }
  }

  void finish(const Run& run) {
    Table& table = body_.table;
    if (!plan_.pixels.empty()) table.block = std::move(bits_).finish(table.source, run);
    table.columns.reserve(columns_.size() - plan_.pixels.size());
    for (size_t c = 0; c < columns_.size(); ++c) {
      GrowingColumn& column = columns_[c];
      body_.currencies.push_back(column.currency);
      if (column.is_pixel) continue;
      table.columns.push_back({plan_.names[c], std::move(column.numbers), std::move(column.codes),
                               std::move(column.dictionary.levels()), std::string(column.currency)});
    }
    for (Column& column : table.columns) blank_missing(column, plan_.missing, plan_.marks);
    body_.ends_empty = seen_empty_ > body_.empty_rows;
    if (!source_.ended() && rows_ < plan_.max_rows) body_.empty_rows = seen_empty_;  // rows follow
    if (plan_.keep_empty_rows && body_.empty_rows > 0) restore_empty_rows();
  }

  // Moves the rows apart from the bottom up, so that each empty line above the last row becomes a row of missing cells.
  void restore_empty_rows() {
    Table& table = body_.table;
    std::vector<size_t> lines(empty_lines_.begin(),
                              empty_lines_.begin() + static_cast<std::ptrdiff_t>(body_.empty_rows));
    for (size_t m = 0; m < table.lines.size(); ++m) {
      const size_t end = m + 1 < table.lines.size() ? table.lines[m + 1].row : rows_;
      for (size_t r = table.lines[m].row; r < end; ++r) lines.push_back(table.lines[m].line + r - table.lines[m].row);
    }
    std::ranges::sort(lines);
    const size_t total = std::min(lines.size(), plan_.max_rows);
    const auto spread = [&](auto& values, auto missing) {
      values.resize(lines.size());
      for (size_t to = lines.size(), from = rows_; to-- > 0;) {
        values[to] = std::ranges::binary_search(empty_lines_, lines[to]) ? missing : values[--from];
      }
      values.resize(total);
    };
    for (size_t c = 0; c < table.columns.size(); ++c) {
      if (columns_[c].role.numbers) spread(table.columns[c].numbers, double{NAN});
      if (columns_[c].role.has_text()) spread(table.columns[c].codes, Column::kEmpty);
    }
    table.lines.clear();
    for (size_t r = 0; r < total; ++r) mark_line(table, r, lines[r]);
    body_.empty_rows = 0;
  }

  const BodyPlan& plan_;
  ChunkSource& source_;
  std::vector<GrowingColumn> columns_;
  std::span<ParsedChunk> parsed_;
  std::vector<size_t> taken_;  // rows of each chunk in this round
  std::vector<size_t> empty_lines_;
  size_t seen_empty_ = 0;
  size_t rows_ = 0;
  size_t last_line_ = 0;
  Body body_;
  BitRows bits_{{plan_.pixels.size()}};
};

}  // namespace

BodyStream::BodyStream(InputStream& input, size_t batch_bytes)
    : source_(input, batch_bytes), parsed_(ChunkSource::kRound) {}
BodyStream::~BodyStream() = default;

Body BodyStream::read(const BodyPlan& plan, const Run& run) { return BodyReader(source_, parsed_, plan).read(run); }

bool BodyStream::advance(BodyPlan& plan, const Body& body) const {
  const size_t rows = body.table.rows();
  if (source_.ended() || rows == plan.max_rows) return false;
  plan.start = source_.position();
  if (plan.max_rows <= kMaxTableRows) plan.max_rows -= rows;
  plan.currencies = body.currencies;
  plan.watches_marks = plan.watches_marks && !body.has_marks;
  plan.watches_quotes = plan.watches_quotes && !body.has_quotes;
  for (size_t c = 0; rows > 0 && c < plan.roles.size(); ++c) {
    if (!body.table.columns[c].has_text()) plan.roles[c].spelling = Spelling::dropped;  // too many to be labels
  }
  return true;
}

void refuse_misfit(const Misfit& misfit, const BodyPlan& plan, std::string_view source) {
  refuse("{}, line {}: column '{}' holds numbers, but here it has '{:.60}'; mend the cell, or name it with --missing",
         source, misfit.line, plan.names[misfit.column], misfit.cell);
}

}  // namespace spinet
