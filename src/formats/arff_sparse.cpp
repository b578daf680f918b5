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
class SparseArffReader {
 public:
  SparseArffReader(InputStream& input, const BodyPlan& plan, const std::vector<ArffAttribute>& attributes)
      : input_(input), plan_(plan), attributes_(attributes) {
    constexpr size_t kMostNamed = 1000;
    table_.source = input.name();
    for (size_t a = 0; a < attributes.size(); ++a) {
      const bool is_sparse = attributes.size() > kMostNamed && a + 1 < attributes.size() &&
                             (attributes[a].is_number || attributes[a].is_flag) &&
                             plan.roles[a].spelling == Spelling::dropped;
      places_.push_back({is_sparse, is_sparse ? matrix_->cols++ : named_.size()});
      if (!is_sparse) named_.push_back({.attribute = a, .column = {.name = plan.names[a]}});
    }
  }

  Table read(const Run& run) {
    ChunkSource source(input_, plan_.start, {.separator = '\n', .quote = 0});
    std::array<const Chunk*, ChunkSource::kRound> chunks{};
    while (rows_ < plan_.max_rows) {
      check_not_stopped(run, table_.source);
      const size_t count =
          source.next_round(plan_.max_rows - rows_, [&](size_t i, Chunk& chunk) { chunks[i] = &chunk; });
      if (count == 0) break;
      for (const Chunk* chunk : std::span(chunks).first(count)) add_chunk(*chunk);
    }
    for (Named& named : named_) {
      named.column.levels = std::move(named.levels.levels());
      if (named.column.is_numeric()) apply_role_to_numbers(named.column, plan_.roles[named.attribute], false);
      table_.columns.push_back(std::move(named.column));
    }
    if (matrix_->cols > 0) table_.block = {.values = matrix_->view(), .owner = matrix_};
    return std::move(table_);
  }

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

  InputStream& input_;
  const BodyPlan& plan_;
  const std::vector<ArffAttribute>& attributes_;
  std::vector<Place> places_;
  std::vector<Named> named_;
  std::shared_ptr<SparseMatrix> matrix_ = std::make_shared<SparseMatrix>();
  Table table_;
  std::string scratch_;
  size_t rows_ = 0;
  size_t line_ = 0;
};

}  // namespace

Table read_sparse_arff(InputStream& input, const BodyPlan& plan, const std::vector<ArffAttribute>& attributes,
                       const Run& run) {
  return SparseArffReader(input, plan, attributes).read(run);
}

}  // namespace spinet
