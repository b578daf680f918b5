#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/errors.h"
#include "core/matrix.h"
#include "core/text.h"
#include "formats/arff.h"
#include "formats/dictionary.h"

namespace spinet {
namespace {

// Attributes become named columns, as in a dense file. Of very many, the numbers stay sparse and lose their names.
class SparseArffSource : public TableSource {
 public:
  SparseArffSource(InputStream& input, BodyPlan plan, std::vector<ArffAttribute> attributes, const Reading& reading)
      : plan_(std::move(plan)), attributes_(std::move(attributes)), run_(reading.run) {
    constexpr size_t kMostNamed = 1000;
    for (size_t a = 0; a < attributes_.size(); ++a) {
      const bool is_sparse = attributes_.size() > kMostNamed && a + 1 < attributes_.size() &&
                             (attributes_[a].is_number || attributes_[a].is_flag) &&
                             plan_.roles[a].spelling == Spelling::dropped;
      places_.push_back({is_sparse, is_sparse ? sparse_cols_++ : named_.size()});
      if (!is_sparse) named_.push_back({.attribute = a});
    }
    source_.emplace(input, reading.batch_bytes, named_.size() * sizeof(double));
  }

  Table next() override {
    table_ = {.source = source_->name(), .layout = {.missing = plan_.missing}};
    matrix_ = std::make_shared<SparseMatrix>(SparseMatrix{.cols = sparse_cols_});
    for (Named& named : named_) named = {named.attribute, {.name = plan_.names[named.attribute]}};
    rows_ = 0;
    // A short line may stand for many named cells.
    source_->start_batch(plan_.start, kWholeLines, ChunkSource::kChunkBytes / (named_.size() / 32 + 1));
    std::array<const Chunk*, ChunkSource::kRound> chunks{};
    while (rows_ < plan_.max_rows) {
      check_not_stopped(run_, table_.source);
      const size_t count =
          source_->next_round(plan_.max_rows - rows_, [&](size_t i, Chunk& chunk) { chunks[i] = &chunk; });
      if (count == 0) break;
      for (const Chunk* chunk : std::span(chunks).first(count)) add_chunk(*chunk);
    }
    plan_.start = source_->position();
    if (plan_.max_rows <= kMaxTableRows) plan_.max_rows -= rows_;
    for (Named& named : named_) {
      named.column.levels = std::move(named.levels.levels());
      blank_missing(named.column, plan_.missing);
      if (named.column.is_numeric()) apply_role_to_numbers(named.column, plan_.roles[named.attribute], false);
      table_.columns.push_back(std::move(named.column));
    }
    if (matrix_->cols > 0) table_.block = {.values = matrix_->view(), .owner = matrix_};
    return std::move(table_);
  }

  bool ended() const override { return source_->ended() || plan_.max_rows == 0; }

 private:
  struct Place {
    bool is_sparse;
    size_t index;
  };
  struct Named {
    size_t attribute;
    Column column;
    Dictionary levels;
  };

  void add_chunk(const Chunk& chunk) {
    const size_t cells = (rows_ + chunk.records().size()) * named_.size() + matrix_->indices.size();
    check_memory(static_cast<double>(cells * sizeof(double)), table_.source);
    for (const Record& record : chunk.records()) {
      const std::string_view line = trim(chunk.raw(record.first));
      line_ = record.line;
      if (rows_ < plan_.max_rows && !line.empty() && !line.starts_with('%')) add_row(line);
    }
    if (rows_ < plan_.max_rows && chunk.fault()) refuse_text(*chunk.fault(), table_.source);
  }

  void add_row(std::string_view line) {
    const size_t close = arff_item_length(line, "}");
    const std::string_view after = trim(line.substr(std::min(close + 1, line.size())));
    if (!line.starts_with('{') || close == line.size() || !(after.empty() || after.starts_with('%')))
      refuse("{}, line {}: expected one sparse row, as in {{0 1.5, 7 red}}, and no weight", table_.source, line_);
    size_t least = 0;
    for (std::string_view rest = trim(line.substr(1, close - 1)); !rest.empty();) {
      const std::string_view item = rest.substr(0, arff_item_length(rest, ","));
      rest = trim(rest.substr(std::min(item.size() + 1, rest.size())));
      size_t a = 0;
      const auto [end, error] = std::from_chars(item.begin(), item.end(), a);
      if (error != std::errc() || a < least || a >= places_.size() || end == item.end() || *end > ' ') {
        refuse("{}, line {}: expected an index from {} to {} and a value, found '{:.60}'", table_.source, line_, least,
               places_.size() - 1, item);
      }
      add_cell(a, unquote({end, item.end()}, kArffDialect, scratch_));
      least = a + 1;
    }
    for (const Named& named : named_) {
      if (named.column.numbers.size() + named.column.codes.size() == rows_)
        add_cell(named.attribute, attributes_[named.attribute].omitted);
    }
    matrix_->end_row();
    mark_line(table_, rows_++, line_);
  }

  void add_cell(size_t a, std::string_view cell) {
    const bool is_missing = cell.empty() || std::ranges::count(plan_.missing, cell) > 0;
    const Place place = places_[a];
    if (!place.is_sparse && !plan_.roles[a].numbers) {
      Named& named = named_[place.index];
      return named.column.codes.push_back(is_missing ? Column::kEmpty : named.levels.add(cell, Dictionary::hash(cell)));
    }
    const std::optional<double> number = is_missing ? NAN : parse_double(cell);
    if (!number) refuse_misfit({a, line_, std::string(cell)}, plan_, table_.source);
    if (!place.is_sparse) return named_[place.index].column.numbers.push_back(*number);
    const auto value = static_cast<float>(*number);
    if (!std::isfinite(value)) {
      refuse("{}, line {}: '{}' is missing or not finite, which sparse rows cannot hold; save the file as dense ARFF",
             table_.source, line_, plan_.names[a]);
    }
    if (value != 0) matrix_->add(static_cast<std::uint32_t>(place.index), value);
  }

  BodyPlan plan_;
  std::vector<ArffAttribute> attributes_;
  const Run& run_;
  std::optional<ChunkSource> source_;
  size_t sparse_cols_ = 0;
  std::vector<Place> places_;
  std::vector<Named> named_;
  std::shared_ptr<SparseMatrix> matrix_;
  Table table_;
  std::string scratch_;
  size_t rows_ = 0;
  size_t line_ = 0;
};

}  // namespace

std::unique_ptr<TableSource> open_sparse_arff(InputStream& input, BodyPlan plan, std::vector<ArffAttribute> attributes,
                                              const Reading& reading) {
  return std::make_unique<SparseArffSource>(input, std::move(plan), std::move(attributes), reading);
}

}  // namespace spinet
