#include "data/extend.h"

#include <algorithm>
#include <unordered_set>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "data/recognize.h"

namespace spinet {

Schema extend_schema(Schema schema, const Table& table, std::span<const std::uint32_t> rows,
                     const ColumnOptions& options, std::span<const ColumnSurvey> surveys) {
  const ColumnLookup lookup(table);
  for (InputSpec& input : schema.inputs) {
    const bool is_text = input.kind == ColumnKind::text;
    const auto index = is_text || input.kind == ColumnKind::category ? lookup.find_name(input.name) : std::nullopt;
    if (!index) continue;  // binding names a column that is lacking
    ColumnOptions alike = options;
    alike.word_pairs = input.word_pairs;
    const InputSpec found = recognize(table, table.columns[*index], rows, input.kind, alike, {.surveys = surveys}).spec;

    const size_t limit =
        is_text ? options.max_words.value_or(kDefaultMaxWords) : options.max_categories.value_or(kDefaultMaxCategories);
    const std::vector<std::string> before = input.categories;
    const ValueIndex known(before, table.layout.marks);
    for (const std::string& value : found.categories) {
      const auto code = known.find(value);
      if (code && (!is_text || before[*code] == value)) continue;  // 007 is the category 7, but another word
      if (input.categories.size() < limit) input.categories.push_back(value);
    }
    const auto line = std::ranges::find(schema.summary, input.name, &ColumnSummary::name);
    if (line != schema.summary.end()) line->detail = counted(input.categories.size(), is_text ? "word" : "value");
  }
  return schema;
}

TargetSpec extend_target(TargetSpec target, const Table& table) {
  const Column* column = find_column(table, target.names[0]);
  if (column == nullptr || target.task != Task::classification) return target;
  Column storage;
  const Column& text = as_text(*column, storage);
  const auto number_of = [&](std::string_view label) { return parse_number(label, table.layout.marks); };
  const bool was_numeric =
      std::ranges::all_of(target.labels, [&](std::string_view label) { return !!number_of(label); });

  const std::vector<std::string> before = target.labels;
  ValueIndex known(before, table.layout.marks);
  std::unordered_set<std::string> added;
  for (const std::string& level : text.levels) {
    const std::string_view label = trim(level);
    if (label.empty() || (was_numeric && is_missing_mark(label)) || known.find(label) || known.find_similar(label))
      continue;
    const auto number = was_numeric ? number_of(label) : std::nullopt;
    if (added.insert(number ? spell_number(*number) : std::string(label)).second) target.labels.emplace_back(label);
    if (target.labels.size() > kMaxClasses)
      refuse("{}: the target has more than {} classes", table.source, kMaxClasses);
  }
  if (added.empty()) return target;
  if (std::ranges::all_of(target.labels, [&](std::string_view label) { return !!number_of(label); })) {
    std::ranges::stable_sort(target.labels, {}, number_of);
  } else {
    std::ranges::sort(target.labels);
  }
  return target;
}

}  // namespace spinet
