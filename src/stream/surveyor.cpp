#include "stream/surveyor.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/archive.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "data/convert.h"
#include "data/levels.h"
#include "data/words.h"

namespace spinet {
namespace {

using Subject = ColumnSurvey::Subject;

constexpr size_t kBytesPerValue = 80;  // in a hash table, besides its letters

}  // namespace

static void transfer(Archive& archive, ColumnSurvey& survey) {
  archive(survey.subject, survey.rows, survey.range, survey.moments, survey.values, survey.counts);
}

Surveyor::Surveyor(const Schema& draft, const Table& sample, size_t memory)
    : tallies_(sample.columns.size()), memory_(memory) {
  const ColumnLookup lookup(sample);
  const auto look_into = [&](const std::string& name, std::optional<ColumnKind> kind, bool word_pairs) {
    const std::optional<size_t> index = lookup.find_name(name);
    if (!index) return;
    const bool is_numeric = sample.columns[*index].is_numeric();
    if (!kind) kind = is_numeric ? ColumnKind::number : ColumnKind::category;
    Subject& subject = tallies_[*index].survey.subject;
    if (is_numeric && (kind == ColumnKind::number || kind == ColumnKind::boolean)) subject = Subject::numbers;
    if (kind == ColumnKind::category) subject = Subject::categories;
    if (kind == ColumnKind::text) subject = Subject::words;
    tallies_[*index].word_pairs = word_pairs;
  };
  for (const InputSpec& input : draft.inputs)  // yes and no may have a third word in the other rows
    look_into(input.name, input.is_spelled ? ColumnKind::category : input.kind, input.word_pairs);
  for (const ColumnSummary& line : draft.summary) {  // what is constant in the sample may vary in the other rows
    if (line.detail == summary_words::kConstant || line.detail == summary_words::kEmpty)
      look_into(line.name, std::nullopt, false);
  }
}

void Surveyor::Tally::count(std::string_view value, size_t rows) {
  if (value.empty() || rows == 0) return;
  const auto [entry, is_new] = counts.try_emplace(std::string(value), 0);
  entry->second += rows;
  if (is_new) bytes += kBytesPerValue + value.size();
}

void Surveyor::Tally::add(const Table& batch, const Column& column, RowList rows) {
  if (survey.subject == Subject::nothing) return;
  survey.rows += rows.size();
  if (survey.subject == Subject::numbers) {
    const Converted converted = to_numbers(batch, column, Strays::missing);
    survey.range.add(NumberRange::of(converted.numbers, rows));
    ValueMoments moments;
    for (const size_t row : rows) moments.add(converted.numbers[row]);
    survey.moments.add(moments);
    return;
  }
  Column storage;
  const Column& text = as_text(column, storage);
  const std::vector<std::uint32_t> cells = count_levels(text, rows);
  survey.range.missing += rows.size() - std::accumulate(cells.begin(), cells.end(), size_t{0});
  if (survey.subject == Subject::categories) {
    for (size_t level = 0; level < cells.size(); ++level) count(trim(text.levels[level]), cells[level]);
    return;
  }
  const LearntWords words = learn_words(text, cells, {.max_words = SIZE_MAX, .pairs = word_pairs});
  std::vector<size_t> rows_with(words.vocabulary.size());
  for (const size_t row : rows) {
    for (size_t i = words.counts.offsets[row]; i < words.counts.offsets[row + 1]; ++i)
      ++rows_with[words.counts.indices[i]];
  }
  for (size_t word = 0; word < rows_with.size(); ++word) count(words.vocabulary[word], rows_with[word]);
}

void Surveyor::Tally::add(const ColumnSurvey& other) {
  survey.rows += other.rows;
  survey.range.add(other.range);
  survey.moments.add(other.moments);
  for (size_t i = 0; i < other.values.size(); ++i) count(other.values[i], other.counts[i]);
}

// The rarer half, or more where counts tie.
void Surveyor::Tally::forget_rarest() {
  std::vector<size_t> sorted;
  sorted.reserve(counts.size());
  for (const auto& [value, rows] : counts) sorted.push_back(rows);
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  std::erase_if(counts, [&](const auto& entry) {
    if (entry.second <= *middle) bytes -= kBytesPerValue + entry.first.size();
    return entry.second <= *middle;
  });
}

ColumnSurvey Surveyor::Tally::take() {
  ColumnSurvey result = std::exchange(survey, {.subject = survey.subject});
  for (const auto& [value, rows] : std::exchange(counts, {})) {
    result.values.push_back(value);
    result.counts.push_back(rows);
  }
  bytes = 0;
  return result;
}

void Surveyor::keep_within_memory() {
  const auto bytes = [&] {
    return std::transform_reduce(tallies_.begin(), tallies_.end(), size_t{0}, std::plus(), std::mem_fn(&Tally::bytes));
  };
  while (bytes() > memory_) std::ranges::max_element(tallies_, {}, &Tally::bytes)->forget_rarest();
}

void Surveyor::add(const Table& batch, RowList rows) {
  for_each_column(tallies_.size(), [&](size_t i) { tallies_[i].add(batch, batch.columns[i], rows); });
  keep_within_memory();
}

std::vector<ColumnSurvey> Surveyor::finish(Ranks* ranks) && {
  const auto take_all = [&] {
    std::vector<ColumnSurvey> surveys;
    for (Tally& tally : tallies_) surveys.push_back(tally.take());
    return surveys;
  };
  if (ranks == nullptr) return take_all();
  for (const std::string& message : ranks->gather(pack(take_all()))) {
    std::vector<ColumnSurvey> surveys;
    unpack(message, surveys);
    for (size_t i = 0; i < surveys.size(); ++i) tallies_[i].add(surveys[i]);
  }
  return take_all();
}

}  // namespace spinet
