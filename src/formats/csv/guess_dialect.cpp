#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "formats/csv/sample.h"
#include "formats/limits.h"

namespace spinet {
namespace {

constexpr size_t kSampleBytes = 1 << 15;
constexpr size_t kSampleRows = 200;
constexpr size_t kRowsAboveTable = 30;

struct SampleText {
  std::string_view bytes;
  TextPosition start;
  bool is_whole = false;
  size_t max_rows = kSampleRows;

  bool holds(char c) const { return bytes.find(c) != bytes.npos; }
};

void count_quotes(std::string_view raw, Sample& sample) {
  raw = trim(raw);
  if (raw.empty() || raw.front() != sample.dialect.quote) return;
  const bool closed = raw.size() > 1 && raw.back() == raw.front();
  ++(closed ? sample.well_quoted : sample.badly_quoted);
}

void measure_widths(Sample& sample) {
  if (sample.rows.empty()) return;
  std::map<size_t, size_t> rows_of_width;
  for (const SampleRow& row : sample.rows) ++rows_of_width[row.cells.size()];
  size_t most = 0;
  for (const auto& [width, count] : rows_of_width) {
    if (count < most) continue;
    most = count;
    sample.width = width;
  }
  sample.regularity = static_cast<double>(most) / static_cast<double>(sample.rows.size() + (sample.fault ? 1 : 0));
}

Sample take_sample(const SampleText& text, const CsvDialect& dialect) {
  Chunk chunk;
  text.bytes.copy(chunk.resize(text.bytes.size()), text.bytes.size());
  chunk.scan(text.bytes.size(), dialect, text.is_whole, text.start.line);
  chunk.split();
  Sample sample{.dialect = dialect,
                .fault = chunk.fault(),
                .is_cut_short = !text.is_whole,
                .end = text.start.offset + text.bytes.size()};
  std::string scratch;
  bool follows_empty = false;
  for (const Record& record : chunk.records()) {
    if (sample.rows.size() == text.max_rows) break;
    const std::string_view line = chunk.raw(record.first, record.cells);
    const size_t offset = text.start.offset + static_cast<size_t>(line.data() - chunk.text());
    const size_t end = std::min(offset + line.size() + 1, text.start.offset + text.bytes.size());
    SampleRow row{.start = {offset, record.line},
                  .end = {end, record.line + 1 + static_cast<size_t>(std::ranges::count(line, '\n'))},
                  .follows_empty = follows_empty,
                  .starts_quoted = line.starts_with('"')};
    for (size_t c = 0; c < record.cells; ++c) {
      count_quotes(chunk.raw(record.first + c), sample);
      row.cells.emplace_back(trim(unquote(chunk.raw(record.first + c), dialect, scratch)));
    }
    follows_empty = row.filled() == 0;
    if (!follows_empty) sample.rows.push_back(std::move(row));
  }
  if (sample.fault && sample.fault->kind == TextFault::Kind::quote) ++sample.badly_quoted;
  measure_widths(sample);
  return sample;
}

// Double quotes, unless the text does better with backslash escapes, with apostrophes or with no quoting.
Sample guess_quote(const SampleText& text, char separator, std::optional<char> given) {
  Sample best = take_sample(text, {separator, given.value_or('"')});
  if (text.bytes.find("\\\"") != text.bytes.npos && best.dialect.quote == '"') {
    Sample escaped = take_sample(text, {.separator = separator, .backslash = true});
    const bool never_doubled = text.bytes.find("\"\"") == text.bytes.npos || escaped.regularity > best.regularity;
    if (escaped.badly_quoted == 0 && escaped.regularity >= best.regularity && never_doubled) best = std::move(escaped);
  }
  if (given) return best;
  if (best.badly_quoted > 0 &&
      (best.well_quoted == 0 || (separator == '\t' && best.badly_quoted * 4 > best.well_quoted))) {
    Sample literal = take_sample(text, {separator, 0});
    if (literal.regularity >= best.regularity) return literal;
  }
  if (text.holds('\'')) {
    Sample single = take_sample(text, {separator, '\''});
    if (single.well_quoted > 0 && single.badly_quoted == 0 && single.regularity >= best.regularity) return single;
  }
  return best;
}

size_t numbers_in_last_row(const Sample& sample) {
  return sample.rows.empty() ? 0
                             : static_cast<size_t>(std::ranges::count_if(sample.rows.back().cells, could_be_number));
}

// "x / 1,5 / 2,25" is one column of decimal commas, not a title above two columns.
bool is_one_number_column(const Sample& whole_lines, const ReadOptions& options) {
  const auto& rows = whole_lines.rows;
  if (rows.size() < 2 || rows[1].follows_empty) return false;
  const bool one_name =
      rows[0].cells[0].find_first_of(",;\t|") == std::string::npos && !could_be_number(rows[0].cells[0]);
  return (one_name || options.decimal == ",") && !rows[0].cells[0].starts_with('#') &&
         std::all_of(rows.begin() + 1, rows.end(), [](const SampleRow& row) { return could_be_number(row.cells[0]); });
}

// Blanks separate cells only in a regular file of numbers, or where they did so in training: prose has them too.
bool is_separated_by_blanks(const Sample& sample, const ReadOptions& options) {
  if (sample.width < 2) return false;
  if (options.expected && options.expected->layout.separator == ' ') return true;
  const auto first =
      std::ranges::find_if(sample.rows, [](const SampleRow& row) { return !row.cells[0].starts_with('#'); });
  if (first == sample.rows.end() || first->cells.size() != sample.width) return false;
  if (options.expected && options.expected->layout.names.size() <= 2 && !options.expected->text.empty()) return false;
  return numbers_in_last_row(sample) > 0 && (sample.regularity > 0.9 || numbers_in_last_row(sample) * 2 > sample.width);
}

// A model of one text, trained without a header, is given bare lines or lines with their labels. In a bare line a comma
// is punctuation, so a split counts only if it leaves labels where training had them.
bool splits_bare_lines(const Sample& split, const ReadOptions& options) {
  if (!options.expected || !options.expected->labels || options.header == true) return false;
  const ExpectedColumns& expected = *options.expected;
  const FileLayout& trained = expected.layout;
  if (trained.header || expected.text.size() != 1 || expected.targets.size() != 1) return false;
  if (split.dialect.separator == '\t') return false;
  const size_t place = trained.names[0] == expected.targets[0] ? 0 : 1;
  const auto is_labelled = [&](const SampleRow& row) {
    if (row.cells.size() != 2) return false;
    const std::string& cell = row.cells[place];
    if (expected.labels->empty()) return could_be_number(cell) || is_missing_mark(cell);
    return (!cell.empty() && is_missing_mark(cell)) || (cell.empty() && place == 0) ||
           std::ranges::count(*expected.labels, fold_case(cell), fold_case) > 0;
  };
  return 2 * static_cast<size_t>(std::ranges::count_if(split.rows, is_labelled)) < split.rows.size();
}

Sample guess_separator(const SampleText& text, const ReadOptions& options) {
  const auto quote = character_option("quote", options.quote);
  if (const auto given = character_option("separator", options.separator)) {
    return guess_quote(text, *given == 0 ? '\n' : *given, quote);
  }
  const auto merit = [](const Sample& sample) {
    return std::tuple(sample.regularity, sample.dialect.separator == '\t', numbers_in_last_row(sample));
  };
  std::optional<Sample> best;
  for (const char separator : {'\t', ';', ',', '|'}) {
    if (!text.holds(separator)) continue;
    Sample sample = guess_quote(text, separator, quote);
    if (sample.width > 1 && (!best || merit(sample) > merit(*best))) best = std::move(sample);
  }
  if (best && splits_bare_lines(*best, options)) return guess_quote(text, '\n', quote);
  if (best && (best->dialect.separator != ',' || best->rows[0].cells.size() > (options.decimal == "," ? 2 : 1)))
    return *best;
  Sample whole_lines = guess_quote(text, '\n', quote);
  if (best) return is_one_number_column(whole_lines, options) ? whole_lines : *best;
  Sample blanks = guess_quote(text, ' ', quote);
  if (is_separated_by_blanks(blanks, options)) return blanks;
  const bool ragged = !whole_lines.rows.empty() && whole_lines.rows[0].cells[0].find(',') != std::string::npos;
  return ragged && !options.expected ? guess_quote(text, ',', quote) : whole_lines;
}

}  // namespace

size_t SampleRow::filled() const {
  return cells.size() - static_cast<size_t>(std::ranges::count(cells, std::string()));
}

std::optional<char> character_option(std::string_view name, std::string_view value) {
  if (value.empty()) return std::nullopt;
  if (value == "tab" || value == "\\t") return '\t';
  if (value == "space") return ' ';
  if (value == "none") return char{0};
  const auto c = static_cast<unsigned char>(value[0]);
  if (value.size() > 1 || c > 127 || std::isalnum(c) != 0 || c == '\n' || c == '\r') {
    refuse("--{}: expected one punctuation mark, tab, space or none, got '{}'", name, value);
  }
  return value[0];
}

Sample guess_dialect(InputStream& input, TextPosition start, const ReadOptions& options) {
  constexpr size_t kEnoughRows = 8;
  for (size_t size = kSampleBytes;; size *= 4) {
    SampleText text{input.peek(start.offset + size).substr(start.offset), start};
    text.is_whole = text.bytes.size() < size;
    text.max_rows = std::min(kSampleRows, std::min(options.rows.value_or(kSampleRows), kSampleRows) + kRowsAboveTable);
    const bool is_final = text.is_whole || size >= kMaxRowBytes;
    const auto lines =
        static_cast<size_t>(std::ranges::count_if(text.bytes, [](char c) { return c == '\n' || c == '\r'; }));
    if (!is_final && lines < kEnoughRows) continue;
    Sample sample = guess_separator(text, options);
    if (is_final || sample.fault || sample.rows.size() >= kEnoughRows / 2) return sample;
  }
}

}  // namespace spinet
