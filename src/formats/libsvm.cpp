#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "formats/csv/chunk_source.h"
#include "formats/dictionary.h"
#include "formats/growth.h"
#include "formats/readers.h"
#include "formats/roles.h"
#include "formats/short_number.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

std::string_view without_comment(std::string_view line) { return trim(line.substr(0, line.find('#'))); }

std::string_view take_token(std::string_view& line) {
  const std::string_view token(line.begin(), std::ranges::find_if(line, [](char c) { return c == ' ' || c == '\t'; }));
  line = trim(line.substr(token.size()));
  return token;
}

struct SparseEntry {
  std::uint32_t index;
  float value;
};

std::optional<SparseEntry> parse_entry(std::string_view token) {
  std::uint32_t index = 0;
  const auto [colon, error] = std::from_chars(token.begin(), token.end(), index);
  if (error != std::errc() || colon == token.end() || *colon != ':') return std::nullopt;
  const auto value = parse_double({colon + 1, token.end()});
  if (!value) return std::nullopt;
  return SparseEntry{index, static_cast<float>(*value)};
}

// Takes the usual entries, such as "12:0.5 ", off the front of a line that lies in a chunk.
void take_short_entries(std::string_view& line, std::vector<SparseEntry>& entries) {
  using namespace short_number;
  const auto word_at = [](const char* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  };
  const auto first_marked = [](std::uint64_t marks) { return static_cast<size_t>(std::countr_zero(marks)) / 8; };
  const auto blanks = [](std::uint64_t word) { return (word - each_byte(' ' + 1)) & ~word & each_byte(0x80); };
  const char* at = line.data();
  const char* last = at + line.size();
  while (at < last) {
    const size_t digits = first_marked(non_digits(word_at(at) ^ each_byte('0')));
    const char* number = at + digits + 1;
    if (digits == 0 || number[-1] != ':') break;
    const char* end = number + first_marked(blanks(word_at(number)));
    if (*end > ' ') end += first_marked(blanks(word_at(end)));
    double value = 0;
    if (end > last || (end < last && *end != ' ') || !parse_short_number(number, end, '.', value)) break;
    entries.push_back(
        {static_cast<std::uint32_t>(eight_digits(load_digits(at + digits, digits))), static_cast<float>(value)});
    at = end + 1;
  }
  line = trim({std::min(at, last), last});
}

// The rows of one chunk, up to its first bad line.
struct SparseRows {
  struct Row {
    std::string_view label;
    size_t line;
    size_t end;  // of its entries
  };
  const Chunk* chunk = nullptr;
  std::vector<Row> rows;
  std::vector<SparseEntry> entries;
  std::string trouble;

  void parse(const Chunk& source) {
    chunk = &source;
    rows.clear();
    entries.clear();
    for (const Record& record : source.records()) {
      const std::string_view line = without_comment(source.raw(record.first));
      if (!line.empty()) parse_line(line, record.line);
      if (!trouble.empty()) return;
    }
  }

  void parse_line(std::string_view line, size_t number) {
    std::string_view rest = line;
    std::string_view label = take_token(rest);
    if (label.find(':') != label.npos) std::tie(label, rest) = std::pair(std::string_view(), line);
    const size_t first = entries.size();
    for (take_short_entries(rest, entries); !rest.empty(); take_short_entries(rest, entries)) {
      const std::string_view token = take_token(rest);
      if (token.starts_with("qid:")) continue;
      const auto entry = parse_entry(token);
      if (!entry || !std::isfinite(entry->value)) {
        trouble = fmt::format("line {}: expected index:value with a finite number, found '{:.60}'", number, token);
        return;
      }
      entries.push_back(*entry);
    }
    const auto row = std::span(entries).subspan(first);
    if (!std::ranges::is_sorted(row, {}, &SparseEntry::index)) std::ranges::sort(row, {}, &SparseEntry::index);
    if (const auto twice = std::ranges::adjacent_find(row, {}, &SparseEntry::index); twice != row.end()) {
      trouble = fmt::format("line {}: index {} stands twice", number, twice->index);
      return;
    }
    rows.push_back({label, number, entries.size()});
  }
};

class LibsvmSource : public TableSource {
 public:
  LibsvmSource(InputStream& input, Reading& reading)
      : reading_(reading),
        options_(reading.options),
        source_(input, reading.batch_bytes),
        start_(find_start(input, options_.skip.value_or(0))),
        base_(options_.index_base ? options_.index_base : reading.index_base) {
    if (options_.expected && options_.expected->layout.block_cols > 0) {
      base_ = base_.value_or(options_.expected->layout.index_base);
      width_ = options_.expected->layout.block_cols;
    }
  }

  Table next() override {
    table_ = {.source = source_.name()};
    matrix_ = std::make_shared<SparseMatrix>();
    labels_ = {.name = "label"};
    names_ = {};
    source_.start_batch(start_, kWholeLines);
    while (wanted() > 0) {
      check_not_stopped(reading_.run, table_.source);
      const size_t count = source_.next_round(wanted(), [&](size_t i, Chunk& chunk) { parsed_[i].parse(chunk); });
      if (count == 0) break;
      size_t entries = matrix_->indices.size();
      for (size_t i = 0; i < count; ++i) entries += parsed_[i].entries.size();
      check_memory(static_cast<double>(entries * sizeof(SparseEntry)), table_.source);
      make_room(matrix_->indices, entries, options_.rows ? 1 : source_.growth());
      make_room(matrix_->values, entries, options_.rows ? 1 : source_.growth());
      for (size_t i = 0; i < count; ++i) append(parsed_[i]);
    }
    start_ = source_.position();
    return finish();
  }

  bool ended() const override { return source_.ended() || wanted() == 0; }

 private:
  size_t wanted() const { return options_.rows.value_or(SIZE_MAX) - rows_; }

  void append(const SparseRows& part) {
    size_t next = 0;
    for (const SparseRows::Row& row : part.rows) {
      if (wanted() == 0) break;
      mark_line(table_, labels_.codes.size(), row.line);
      labels_.codes.push_back(row.label.empty() ? Column::kEmpty : names_.add(row.label, Dictionary::hash(row.label)));
      for (; next < row.end; ++next) add(part.entries[next], row.line);
      matrix_->end_row();
      ++rows_;
    }
    if (wanted() == 0) return;
    if (!part.trouble.empty()) refuse("{}, {}", table_.source, part.trouble);
    if (part.chunk->fault()) refuse_text(*part.chunk->fault(), table_.source);
  }

  void add(SparseEntry entry, size_t line) {
    if (entry.index < base_.value_or(0))
      refuse("{}, line {}: index 0, where indices start at 1; give --index-base 0", table_.source, line);
    if (width_ && entry.index - *base_ >= *width_) {
      ++ignored_;
      return;
    }
    if (entry.index > kMaxBlockColumns)
      refuse("{}, line {}: index {} is past the limit of {}", table_.source, line, entry.index, kMaxBlockColumns);
    lowest_ = std::min<size_t>(lowest_, entry.index);
    past_highest_ = std::max<size_t>(past_highest_, entry.index + 1);
    if (entry.value != 0) matrix_->add(entry.index, entry.value);
  }

  // Rows that are handed out cannot be moved by a column, so those that follow are searched for a 0 first.
  void guess_base() {
    const bool is_all = reading_.is_one_file && ended();
    if (is_all && past_highest_ == 0) refuse("{} has no index:value pair", table_.source);
    base_ = reading_.index_base = lowest_ == 0 || (!is_all && reading_.finds_index_zero()) ? 0 : 1;
  }

  Table finish() {
    if (ended() && rows_ == 0) throw NoRows(table_.source + " has no rows");
    if (labels_.codes.empty()) return {};
    if (!base_) guess_base();
    const size_t base = *base_;
    for (std::uint32_t& index : matrix_->indices) index -= static_cast<std::uint32_t>(base);
    matrix_->cols = width_.value_or(std::max(past_highest_, base + 1) - base);
    table_.block = {.values = matrix_->view(), .owner = matrix_};
    table_.layout.index_base = base;
    has_labels_ = has_labels_ || names_.size() > 0;
    if (has_labels_) {
      labels_.levels = std::move(names_.levels());
      if (labels_are_numbers_) apply_role_to_text(labels_, label_role(options_));
      blank_missing(labels_, missing_marks(options_));
      labels_are_numbers_ = labels_.is_numeric();
      table_.columns.push_back(std::move(labels_));
    }
    if (reading_.index_base) reading_.notes.guess(fmt::format("LIBSVM; indices start at {} (--index-base)", base));
    if (width_) reading_.notes.count_ignored(std::exchange(ignored_, 0), *width_ + base - 1);
    return std::move(table_);
  }

  Reading& reading_;
  const ReadOptions& options_;
  ChunkSource source_;
  std::array<SparseRows, ChunkSource::kRound> parsed_;
  TextPosition start_;
  std::optional<size_t> base_;
  std::optional<size_t> width_;
  Table table_;
  std::shared_ptr<SparseMatrix> matrix_;
  Column labels_;
  Dictionary names_;
  bool has_labels_ = false;
  bool labels_are_numbers_ = true;
  size_t rows_ = 0;
  size_t lowest_ = SIZE_MAX;
  size_t past_highest_ = 0;
  size_t ignored_ = 0;
};

// Whether a 0 stands between a blank and a colon. Far cheaper than parsing, for it has no branch.
bool may_hold_index_zero(std::string_view text) {
  constexpr size_t kRun = 32;  // a chunk may be read as far past its end, and from the line end before it
  std::uint8_t found = 0;
  for (size_t start = 0; start < text.size(); start += kRun) {
    const char* bytes = text.data() + start - 1;
    for (size_t i = 0; i < kRun; ++i) found |= (bytes[i] <= ' ') & (bytes[i + 1] == '0') & (bytes[i + 2] == ':');
  }
  return found != 0;
}

// Takes the rows that it passes from `wanted`, unless all are.
bool file_holds_index_zero(InputStream& input, const ReadOptions& options, size_t& wanted, const Run& run) {
  ChunkSource source(input, kWholeFile);
  source.start_batch(find_start(input, options.skip.value_or(0)), kWholeLines);
  std::array<SparseRows, ChunkSource::kRound> parsed;
  const auto parse = [&](size_t i, Chunk& chunk) {
    parsed[i].rows.clear();
    if (options.rows || may_hold_index_zero(chunk.all())) parsed[i].parse(chunk);
  };
  for (size_t count = 0; wanted > 0 && (count = source.next_round(wanted, parse)) > 0;) {
    check_not_stopped(run, input.name());
    for (const SparseRows& part : std::span(parsed).first(count)) {
      const size_t rows = std::min(part.rows.size(), wanted);
      const auto entries = std::span(part.entries).first(rows == 0 ? 0 : part.rows[rows - 1].end);
      if (std::ranges::count(entries, 0U, &SparseEntry::index) > 0) return true;
      wanted -= rows;
    }
  }
  return false;
}

}  // namespace

// The first line with more than a label decides.
bool looks_like_libsvm(std::string_view head) {
  while (!head.empty()) {
    std::string_view line = without_comment(take_line(head));
    const std::string_view label = take_token(line);
    if (label.find_first_of(",;\"") != label.npos) return false;
    if (!line.empty()) return line.starts_with("qid:") || parse_entry(take_token(line));
    if (!label.empty() && !parse_double(label)) return false;
  }
  return false;
}

std::unique_ptr<TableSource> open_libsvm(InputStream& input, Reading& reading) {
  return std::make_unique<LibsvmSource>(input, reading);
}

bool holds_index_zero(std::span<const std::filesystem::path> paths, const ReadOptions& options, const Run& run) {
  size_t wanted = options.rows.value_or(SIZE_MAX);
  return std::ranges::any_of(paths, [&](const std::filesystem::path& path) {
    if (std::error_code unknown; path == "-" || !std::filesystem::is_regular_file(path, unknown)) return false;
    InputStream input(path, options.encoding);
    return file_holds_index_zero(input, options, wanted, run);
  });
}

}  // namespace spinet
