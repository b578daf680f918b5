#include "formats/csv/parsed_chunk.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "data/cells.h"
#include "formats/short_number.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

bool is_empty_row(const Chunk& chunk, const Record& record, const CsvDialect& dialect) {
  const char first = chunk.text()[chunk.bounds()[record.first] + 1];
  if (first > '\'' && first != dialect.separator && first != dialect.quote) return false;
  std::string scratch;
  for (size_t c = 0; c < record.cells; ++c) {
    if (!trim(unquote(chunk.raw(record.first + c), dialect, scratch)).empty()) return false;
  }
  return true;
}

bool repeats_header(std::string_view line, std::string_view header) {
  line = without_byte_order_mark(line);
  return !header.empty() && line.starts_with(header[0]) && trim(line) == header;
}

bool is_listed(std::string_view cell, const std::vector<std::string>& marks) {
  return std::ranges::find(marks, cell) != marks.end();
}

/// The currency of a column within a chunk. A cell in another one is no number of that column.
struct Currency {
  std::string_view sign;
  size_t first_row = 0;
};

// Everything but the usual short number, from the likeliest to the rarest.
[[gnu::noinline]] bool parse_other_number(std::string_view raw, const BodyPlan& plan, double& value,
                                          std::string_view& currency) {
  const fast_float::parse_options spelling(fast_float::chars_format::general, plan.marks.decimal);
  const auto parse_long = [&](std::string_view cell) {
    const auto [end, error] = fast_float::from_chars_advanced(cell.begin(), cell.end(), value, spelling);
    return error == std::errc() && end == cell.end();
  };
  if (raw.size() > 16 && parse_long(raw)) return true;
  std::string scratch;
  const std::string_view cell = unquote(raw, plan.dialect, scratch);
  if (!cell.empty()) {
    const bool was_wrapped = cell.size() < raw.size() && scratch.empty();
    if (was_wrapped && parse_short_number(cell.begin(), cell.end(), plan.marks.decimal, value)) return true;
    if (parse_long(cell)) return true;
  }
  value = NAN;
  if (cell.empty() || is_missing_mark(cell) || is_listed(cell, plan.missing)) return true;
  const auto number = parse_number(cell, plan.marks);
  value = number.value_or(NAN);
  if (!number) return false;
  const std::string_view sign = currency_sign(cell);
  if (currency.empty()) currency = sign;
  return sign.empty() || sign == currency;
}

// Returns the first row whose cell is no number, or the number of rows.
size_t parse_numbers(const Chunk& chunk, std::span<const Record> rows, size_t column, const BodyPlan& plan, double* out,
                     Currency& currency) {
  const char* text = chunk.text();
  const std::int32_t* bounds = chunk.bounds() + column;
  const char decimal = plan.marks.decimal;
  for (size_t r = 0; r < rows.size(); ++r) {
    const char* begin = text + bounds[rows[r].first] + 1;
    const char* end = text + bounds[rows[r].first + 1];
    if (parse_short_number(begin, end, decimal, out[r])) continue;
    if (currency.sign.empty()) currency.first_row = r;
    if (!parse_other_number({begin, end}, plan, out[r], currency.sign)) return r;
  }
  return rows.size();
}

void parse_text(Chunk& chunk, std::span<const Record> rows, size_t index, const GrowingColumn& column,
                const BodyPlan& plan, TextCell* out) {
  const bool look_up = !column.is_relayed && !column.is_mostly_distinct();
  std::string scratch;
  for (size_t r = 0; r < rows.size(); ++r) {
    const std::string_view raw = chunk.raw(rows[r].first + index);
    std::string_view cell = raw;
    if (raw.empty() || raw.front() <= '\'' || raw.front() == plan.dialect.quote || raw.back() <= ' ') {
      cell = unquote(raw, plan.dialect, scratch);
      if (cell.data() == scratch.data())
        cell = raw.substr(0, cell.copy(chunk.text() + (raw.data() - chunk.text()), cell.size()));
      if (trim(cell).empty()) cell = {};
    }
    if (cell.empty() || (!plan.missing.empty() && is_listed(cell, plan.missing))) {
      out[r] = {.code = Column::kEmpty};
      continue;
    }
    const std::uint32_t hash = Dictionary::hash(cell);
    out[r] = {static_cast<std::uint32_t>(cell.data() - chunk.text()), static_cast<std::uint32_t>(cell.size()), hash,
              look_up ? column.dictionary.find(cell, hash) : Dictionary::kAbsent};
  }
}

bool holds_marks(const Chunk& chunk, std::span<const Record> rows, size_t column, NumberMarks marks) {
  const auto is_mark = [&](char c) { return c == marks.decimal || c == marks.thousands; };
  return std::ranges::any_of(
      rows, [&](const Record& row) { return std::ranges::any_of(trim(chunk.raw(row.first + column)), is_mark); });
}

template <class T>
void grow_to(std::vector<T>& values, size_t size) {
  if (values.size() < size) values.resize(size + size / 16);
}

}  // namespace

void ParsedChunk::code_cells(GrowingColumn& column, size_t count) {
  constexpr size_t kAhead = 24;
  TextCell* own = cells.data() + column.text_slot * rows.size();
  const char* text = chunk->text();
  for (size_t r = 0; r < count; ++r) {
    if (own[r].code != Dictionary::kAbsent) continue;
    column.dictionary.prefetch(own[std::min(r + kAhead, count - 1)].hash);
    column.dictionary.prefetch_level(own[std::min(r + kAhead / 2, count - 1)].hash);
    own[r].code = column.dictionary.add({text + own[r].begin, own[r].size}, own[r].hash);
  }
}

void ParsedChunk::parse(Chunk& source, const BodyPlan& plan, const std::vector<GrowingColumn>& columns) {
  chunk = &source;
  rows.clear();
  empty_lines.clear();
  misfits.clear();
  prices.clear();
  header_lines.clear();
  ragged.reset();
  const auto holds = [&](char c) { return c != 0 && source.all().find(c) != std::string_view::npos; };
  const bool may_have_marks = plan.watches_marks && (holds(plan.marks.decimal) || holds(plan.marks.thousands));
  has_marks = false;
  has_quotes = plan.watches_quotes && holds(plan.dialect.quote);
  for (const Record& record : source.records()) {
    if (plan.dialect.comment != 0 && trim(source.raw(record.first)).starts_with(plan.dialect.comment)) continue;
    if (is_empty_row(source, record, plan.dialect)) {
      empty_lines.push_back(record.line);
    } else if (repeats_header(source.raw(record.first, record.cells), plan.header)) {
      header_lines.push_back(record.line);
    } else if (record.cells == columns.size()) {
      rows.push_back(record);
    } else {
      ragged = record;
      break;
    }
  }
  grow_to(numbers, (columns.back().number_slot + 1) * rows.size());
  grow_to(cells, (columns.back().text_slot + 1) * rows.size());
  for (size_t c = 0; c < columns.size(); ++c) {
    const GrowingColumn& column = columns[c];
    if (column.role.numbers) {
      const auto cell_in_row = [&](size_t r) -> Misfit {
        std::string scratch;
        return {c, rows[r].line, std::string(unquote(source.raw(rows[r].first + c), plan.dialect, scratch))};
      };
      has_marks = has_marks || (may_have_marks && holds_marks(source, rows, c, plan.marks));
      Currency currency;
      const size_t r =
          parse_numbers(source, rows, c, plan, numbers.data() + column.number_slot * rows.size(), currency);
      if (r < rows.size()) misfits.push_back(cell_in_row(r));
      if (!currency.sign.empty()) prices.push_back(cell_in_row(currency.first_row));
    }
    if (column.role.has_text())
      parse_text(source, rows, c, column, plan, cells.data() + column.text_slot * rows.size());
  }
}

}  // namespace spinet
