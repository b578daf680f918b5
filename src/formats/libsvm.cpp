#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "formats/csv/chunk_source.h"
#include "formats/dictionary.h"
#include "formats/growth.h"
#include "formats/readers.h"
#include "formats/roles.h"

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
    while (!rest.empty()) {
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

class LibsvmReader {
 public:
  LibsvmReader(InputStream& input, const ReadOptions& options)
      : input_(input), options_(options), base_(options.index_base) {
    table_.source = input.name();
    if (options.expected && options.expected->layout.block_cols > 0) {
      base_ = base_.value_or(options.expected->layout.index_base);
      width_ = options.expected->layout.block_cols;
    }
  }

  Table read(const Run& run) {
    ChunkSource source(input_, find_start(input_, options_.skip.value_or(0)), {.separator = '\n', .quote = 0});
    std::array<SparseRows, ChunkSource::kRound> parsed;
    while (wanted() > 0) {
      check_not_stopped(run, table_.source);
      const size_t count = source.next_round(wanted(), [&](size_t i, Chunk& chunk) { parsed[i].parse(chunk); });
      if (count == 0) break;
      size_t entries = matrix_->indices.size();
      for (size_t i = 0; i < count; ++i) entries += parsed[i].entries.size();
      check_memory(static_cast<double>(entries * sizeof(SparseEntry)), table_.source);
      make_room(matrix_->indices, entries, options_.rows ? 1 : source.growth());
      make_room(matrix_->values, entries, options_.rows ? 1 : source.growth());
      for (size_t i = 0; i < count; ++i) append(parsed[i]);
    }
    return finish(run);
  }

 private:
  size_t wanted() const { return options_.rows.value_or(kMaxTableRows) - labels_.codes.size(); }

  void append(const SparseRows& part) {
    size_t next = 0;
    for (const SparseRows::Row& row : part.rows) {
      if (wanted() == 0) break;
      mark_line(table_, labels_.codes.size(), row.line);
      labels_.codes.push_back(row.label.empty() ? Column::kEmpty : names_.add(row.label, Dictionary::hash(row.label)));
      for (; next < row.end; ++next) add(part.entries[next], row.line);
      matrix_->end_row();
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

  Table finish(const Run& run) {
    if (labels_.codes.empty()) refuse("{} has no rows", table_.source);
    if (!width_ && past_highest_ == 0) refuse("{} has no index:value pair", table_.source);
    const size_t base = base_.value_or(lowest_ == 0 ? 0 : 1);
    for (std::uint32_t& index : matrix_->indices) index -= static_cast<std::uint32_t>(base);
    matrix_->cols = width_.value_or(past_highest_ - base);
    table_.block = {.values = matrix_->view(), .owner = matrix_};
    table_.layout.index_base = base;
    if (names_.size() > 0) {
      labels_.levels = std::move(names_.levels());
      apply_role_to_text(labels_, label_role(options_));
      table_.columns.push_back(std::move(labels_));
    }
    if (!base_) run.notice(fmt::format("{}: LIBSVM; indices start at {} (--index-base)", table_.source, base));
    if (ignored_ > 0)
      run.notice(fmt::format("{}: ignored {} value{} at an index past the model's last, {}", table_.source, ignored_,
                             ignored_ == 1 ? "" : "s", *width_ + base - 1));
    return std::move(table_);
  }

  InputStream& input_;
  const ReadOptions& options_;
  std::optional<size_t> base_;
  std::optional<size_t> width_;
  Table table_;
  std::shared_ptr<SparseMatrix> matrix_ = std::make_shared<SparseMatrix>();
  Column labels_{.name = "label"};
  Dictionary names_;
  size_t lowest_ = SIZE_MAX;
  size_t past_highest_ = 0;
  size_t ignored_ = 0;
};

}  // namespace

// The first line with more than a label decides.
bool looks_like_libsvm(std::string_view head) {
  while (!head.empty()) {
    const size_t end = std::min(head.find_first_of("\r\n"), head.size());
    std::string_view line = without_comment(head.substr(0, end));
    head.remove_prefix(std::min(end + 1, head.size()));
    const std::string_view label = take_token(line);
    if (label.find_first_of(",;\"") != label.npos) return false;
    if (!line.empty()) return line.starts_with("qid:") || parse_entry(take_token(line));
    if (!label.empty() && !parse_double(label)) return false;
  }
  return false;
}

Table read_libsvm(InputStream& input, const ReadOptions& options, const Run& run) {
  return LibsvmReader(input, options).read(run);
}

}  // namespace spinet
