#include "data/recognize.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numeric>
#include <unordered_map>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/convert.h"
#include "data/dates.h"
#include "data/levels.h"
#include "data/words.h"

namespace spinet {
namespace {

using Verdict = Recognized::Verdict;

/// Up to this many distinct values, each is a category even if it occurs once.
constexpr size_t kFewValues = 32;
/// From this many cells on, a text column without repeats is an ID under any name.
constexpr size_t kCellsThatShowUniqueness = 20;
constexpr size_t kRowsThatRepeatWords = 200;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// "PassengerId" and "passenger_id" both give "passenger", "id".
std::vector<std::string> words_of_name(std::string_view name) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    const auto is_lower = [](char x) { return x >= 'a' && x <= 'z'; };
    const auto is_upper = [](char x) { return x >= 'A' && x <= 'Z'; };
    const auto is_letter = [&](char x) { return is_lower(x) || is_upper(x) || (x & 0x80) != 0; };
    if (is_letter(c) && (!is_letter(before) || (is_upper(c) && is_lower(before)))) words.emplace_back();
    if (is_letter(c)) words.back() += is_upper(c) ? static_cast<char>(c | 0x20) : c;
    before = c;
  }
  return words;
}

bool are_unique_integers(std::span<const double> numbers, std::span<const std::uint32_t> rows) {
  std::vector<double> values;
  values.reserve(rows.size());
  for (const std::uint32_t row : rows) {
    if (std::isnan(numbers[row])) continue;
    if (numbers[row] != std::floor(numbers[row])) return false;
    values.push_back(numbers[row]);
  }
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

struct CountedValue {
  std::string_view text;
  size_t count = 0;
};

void keep_most_frequent(std::vector<CountedValue>& values, size_t limit) {
  if (values.size() <= limit) return;
  std::ranges::nth_element(values, values.begin() + limit, [](const CountedValue& a, const CountedValue& b) {
    return a.count != b.count ? a.count > b.count : a.text < b.text;
  });
  values.resize(limit);
}

std::vector<CountedValue> surveyed_values(const ColumnSurvey& survey) {
  std::vector<CountedValue> values(survey.values.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = {survey.values[i], survey.counts[i]};
  return values;
}

std::vector<std::string> sorted_texts(std::span<const CountedValue> values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const CountedValue& value : values) texts.emplace_back(value.text);
  std::ranges::sort(texts);
  return texts;
}

class Recognizer {
 public:
  Recognizer(const Table& table, const Column& column, std::span<const std::uint32_t> rows,
             const ColumnOptions& options, const SchemaRules& rules)
      : table_(table),
        column_(column),
        rows_(rows),
        options_(options),
        rules_(rules),
        row_count_(rows.size()),
        result_{.spec = {.name = column.name}} {}

  Recognized guess() && {
    if (column_.is_numeric()) {
      use_numbers(!rules_.numbers_stay_numbers);
    } else {
      guess_from_text(count_levels(column_, rows_));
    }
    if (result_.spec.kind <= ColumnKind::boolean) result_.spec.currency = currency_of(table_, column_);
    return std::move(result_);
  }

  Recognized force(ColumnKind kind) && {
    Column storage;
    result_.spec.has_strays = kind == ColumnKind::number || kind == ColumnKind::date;
    if (kind == ColumnKind::number) {
      use_numbers(/*may_be_boolean=*/false);
    } else if (kind == ColumnKind::date) {
      use_dates();
    } else {
      const Column& text = as_text(column_, storage);
      const std::vector<std::uint32_t> counts = count_levels(text, rows_);
      if (kind == ColumnKind::text) {
        use_words(text, counts);
      } else {
        use_categories(text, counts);
      }
    }
    result_.verdict = Verdict::used;
    return std::move(result_);
  }

 private:
  /// What is known of all rows, where this table is their sample.
  const ColumnSurvey* surveyed(ColumnSurvey::Subject subject) {
    if (rules_.surveys.empty()) return nullptr;
    const ColumnSurvey& survey = rules_.surveys[&column_ - table_.columns.data()];
    if (survey.subject != subject) return nullptr;
    row_count_ = survey.rows;
    return &survey;
  }

  void guess_from_text(std::span<const std::uint32_t> counts) {
    const Census numbers =
        take_census(column_, counts, [&](std::string_view cell) { return !!parse_number(cell, table_.layout.marks); });
    if (numbers.is_mostly() && accept(numbers, "numbers")) {
      refuse_mixed_currencies(table_, column_,
                              fmt::format("convert them, or give --numbers '{}' to drop the signs", column_.name));
      return use_numbers(!rules_.numbers_stay_numbers);
    }
    if (!numbers.is_mostly()) {
      const Census dates = take_census(column_, counts, &could_be_date);
      if (dates.is_mostly() && accept(dates, "dates")) return use_dates();
      if (holds_booleans(column_, counts) && use_booleans()) return;
      if (holds_free_text(counts)) return use_words(column_, counts);
    }
    use_categories(column_, counts);
  }

  /// Whether a column that mostly holds `what` is to be read so. It never becomes a category in silence.
  bool accept(const Census& census, std::string_view what) {
    if (census.strays == 0) return true;
    const std::string finding = fmt::format("{}: column '{}' mostly holds {}, but this cell is '{:.60}'",
                                            table_.locate(first_row_of(column_, census.first_stray)), column_.name,
                                            what, column_.levels[census.first_stray]);
    if (census.has_slips()) {
      refuse("{0}. Correct it; or give --{1} '{2}' to count such cells as missing, or --categories '{2}'", finding,
             what, column_.name);
    }
    // A word or two such as "unknown" among many different values mark gaps; "0, 1, 2, 3+" are categories.
    const bool are_gaps =
        census.match_levels > kFewValues && (census.stray_levels <= 3 || 20 * census.strays <= census.matches);
    result_.spec.has_strays = are_gaps;
    result_.notice = fmt::format("{}, one of {} that are not. {}", finding, census.strays,
                                 are_gaps ? "They count as missing; --categories keeps them"
                                          : fmt::format("It is read as categories; --{} makes them missing", what));
    return are_gaps;
  }

  static bool holds_booleans(const Column& text, std::span<const std::uint32_t> counts) {
    std::string letters;
    const Census census = take_census(text, counts, [&](std::string_view cell) {
      if (trim(cell).size() == 1 && parse_boolean(cell)) letters += static_cast<char>(trim(cell)[0] | 0x20);
      return parse_boolean(cell).has_value();
    });
    // Single letters such as "n" and "t" together are codes for something else.
    const bool mixed = letters.find_first_of("yn") != letters.npos && letters.find_first_of("tf") != letters.npos;
    return census.matches > 0 && census.strays == 0 && !mixed;
  }

  /// Sentences are long, or at least not capitalised word by word as names are; categories are few and repeat.
  bool holds_free_text(std::span<const std::uint32_t> counts) {
    const size_t distinct = counts.size() - std::ranges::count(counts, 0U);
    const bool mostly_distinct = 2 * distinct > std::accumulate(counts.begin(), counts.end(), size_t{0});
    if (distinct <= kFewValues && !mostly_distinct) return false;
    const Wordiness wordiness = measure_wordiness(column_, counts);
    result_.has_phrases = wordiness.words_per_cell >= 1.5;
    return wordiness.words_per_cell >= 6 ||
           (wordiness.words_per_cell >= 3 && wordiness.capitalised < 0.5 && mostly_distinct);
  }

  void use_words(const Column& text, std::span<const std::uint32_t> counts) {
    InputSpec& spec = result_.spec;
    spec.kind = ColumnKind::text;
    spec.word_pairs = options_.word_pairs;
    VocabularyRules rules{.max_words = options_.max_words.value_or(kDefaultMaxWords), .pairs = spec.word_pairs};
    // In a handful of rows hardly any word repeats.
    if (rows_.size() >= kRowsThatRepeatWords) rules.min_rows = rules_.min_word_rows;
    size_t missing = rows_.size() - std::accumulate(counts.begin(), counts.end(), size_t{0});
    if (const ColumnSurvey* survey = surveyed(ColumnSurvey::Subject::words)) {
      std::vector<CountedValue> words = surveyed_values(*survey);
      std::erase_if(words, [&](const CountedValue& word) { return word.count < rules.min_rows; });
      keep_most_frequent(words, rules.max_words);
      spec.categories = sorted_texts(words);
      missing = survey->range.missing;
    } else {
      LearntWords learnt = learn_words(text, counts, rules);
      spec.categories = std::move(learnt.vocabulary);
      result_.word_counts = std::move(learnt.counts);
    }
    finish(counted(spec.categories.size(), "word") + (spec.word_pairs ? " and pairs" : ""), missing,
           spec.categories.empty());
  }

  void use_numbers(bool may_be_boolean) {
    Converted converted{.numbers = column_.numbers};
    NumberRange range = column_.is_numeric() ? NumberRange::of(converted.numbers, rows_) : NumberRange();
    if (std::isinf(range.low) || std::isinf(range.high)) {  // text, or numbers whose infinities must become gaps
      converted = to_numbers(table_, column_, Strays::missing);
      range = NumberRange::of(converted.numbers, rows_);
    }
    if (const ColumnSurvey* survey = surveyed(ColumnSurvey::Subject::numbers)) range = survey->range;
    const bool binary = may_be_boolean && range.is_binary();
    describe(binary ? ColumnKind::boolean : ColumnKind::number, range,
             binary ? "0 or 1" : fmt::format("{:.6g} to {:.6g}", range.low, range.high));
    if (result_.verdict == Verdict::used && !binary && table_.has_header && is_id_name(column_.name) &&
        are_unique_integers(converted.numbers, rows_)) {
      result_.verdict = Verdict::id;
    }
  }

  /// Returns false if rows outside the sample hold other words.
  bool use_booleans() {
    NumberRange range = NumberRange::of(to_booleans(column_).numbers, rows_);
    if (const ColumnSurvey* survey = surveyed(ColumnSurvey::Subject::categories)) {
      if (!holds_booleans({.levels = survey->values}, std::vector<std::uint32_t>(survey->values.size(), 1)))
        return false;
      range.missing = survey->range.missing;
      for (size_t i = 0; i < survey->values.size(); ++i) {
        const std::optional<double> bit = parse_boolean(survey->values[i]);
        range.add(bit ? NumberRange{*bit, *bit} : NumberRange{.missing = survey->counts[i]});
      }
    }
    result_.spec.is_spelled = true;
    describe(ColumnKind::boolean, range, "yes or no");
    return true;
  }

  void use_dates() {
    std::optional<DateOrder>& order = result_.spec.date_order = options_.date_order;
    if (!order) order = settle_date_order(table_, column_, kAskForDateOrder);
    const NumberRange range = NumberRange::of(to_dates(table_, column_, order, Strays::missing).numbers, rows_);
    const std::string span = range.low <= range.high ? spell_date(range.low) + " to " + spell_date(range.high) : "";
    describe(ColumnKind::date, range, order ? fmt::format("{}, read as {}", span, name_of(*order)) : span);
  }

  void describe(ColumnKind kind, const NumberRange& range, std::string values) {
    result_.spec.kind = kind;
    finish(std::move(values), range.missing, range.low == range.high);
  }

  // One value and gaps is no constant: where the gaps are may say something.
  void finish(std::string values, size_t missing, bool has_one_value) {
    result_.detail = missing == 0 ? std::move(values) : fmt::format("{}, {} missing", values, missing);
    if (missing == row_count_) result_.detail = summary_words::kEmpty;
    if (missing == row_count_ || (missing == 0 && has_one_value)) result_.verdict = Verdict::constant;
  }

  void use_categories(const Column& text, std::span<const std::uint32_t> counts) {
    const ColumnSurvey* survey = surveyed(ColumnSurvey::Subject::categories);
    std::vector<CountedValue> values = survey != nullptr ? surveyed_values(*survey) : distinct_values(text, counts);
    const size_t distinct = values.size();
    size_t cells = 0;
    for (const CountedValue& value : values) cells += value.count;
    if (survey != nullptr) cells = row_count_ - survey->range.missing;  // it may have forgotten the rarest values

    const size_t limit = options_.max_categories.value_or(kDefaultMaxCategories);
    if (distinct > (options_.max_categories ? limit : kFewValues)) {
      std::erase_if(values, [](const CountedValue& value) { return value.count == 1; });
    }
    constexpr size_t kManyValues = 1000;
    if (!options_.max_categories && values.size() > kManyValues) {  // nearly an ID: a few rows would be learnt by heart
      std::erase_if(values, [](const CountedValue& value) { return value.count < 3; });
    }
    keep_most_frequent(values, limit);
    InputSpec& spec = result_.spec;
    spec.kind = ColumnKind::category;
    spec.has_rare = values.size() < distinct;
    spec.categories = sorted_texts(values);

    const std::string rare = spec.has_rare ? fmt::format(" ({} rare ones pooled)", distinct - values.size()) : "";
    finish(counted(distinct, "value") + rare, row_count_ - cells, distinct == 1);
    const bool unique = cells >= kCellsThatShowUniqueness ? 100 * distinct >= 95 * cells && 2 * cells > row_count_
                                                          : distinct == cells && is_id_name(column_.name);
    if (result_.verdict == Verdict::used && unique) result_.verdict = Verdict::id;
    if (result_.notice.empty()) note_case_variants();
  }

  /// Levels that differ only in surrounding spaces are one value.
  static std::vector<CountedValue> distinct_values(const Column& text, std::span<const std::uint32_t> counts) {
    std::vector<CountedValue> values;
    std::unordered_map<std::string_view, size_t> padded_counts;
    for (size_t level = 0; level < counts.size(); ++level) {
      if (counts[level] == 0) continue;
      const std::string_view value = trim(text.levels[level]);
      if (value.empty()) continue;
      if (value.size() == text.levels[level].size()) {
        values.push_back({value, counts[level]});
      } else {
        padded_counts[value] += counts[level];
      }
    }
    for (size_t i = 0; i < values.size() && !padded_counts.empty(); ++i) {
      if (const auto entry = padded_counts.extract(values[i].text)) values[i].count += entry.mapped();
    }
    for (const auto& [value, count] : padded_counts) values.push_back({value, count});
    return values;
  }

  void note_case_variants() {
    const std::vector<std::string>& categories = result_.spec.categories;
    std::vector<std::string> folded(categories.size());
    std::ranges::transform(categories, folded.begin(), fold_case);
    const TextIndex index(folded);
    for (size_t i = 0; i < folded.size() && index.has_repeats(); ++i) {
      if (const auto found = index.find(folded[i]); found && found->first != i) {
        result_.notice = fmt::format("column '{}': '{:.60}' and '{:.60}' differ only in letter case, and stay distinct",
                                     column_.name, categories[found->first], categories[i]);
        return;
      }
    }
  }

  const Table& table_;
  const Column& column_;
  std::span<const std::uint32_t> rows_;
  const ColumnOptions& options_;
  const SchemaRules& rules_;
  size_t row_count_;  // that the summary speaks of
  Recognized result_;
};

}  // namespace

Recognized recognize(const Table& table, const Column& column, std::span<const std::uint32_t> rows,
                     std::optional<ColumnKind> forced, const ColumnOptions& options, const SchemaRules& rules) {
  Recognizer recognizer(table, column, rows, options, rules);
  return forced ? std::move(recognizer).force(*forced) : std::move(recognizer).guess();
}

Census take_census(const Column& column, std::span<const std::uint32_t> counts,
                   FunctionRef<bool(std::string_view)> matches) {
  // Past this many levels without one match, the rest need no look.
  constexpr size_t kEnoughStrays = 1000;
  const size_t cells = std::accumulate(counts.begin(), counts.end(), size_t{0});
  Census census;
  for (size_t level = 0; level < counts.size(); ++level) {
    if (counts[level] == 0) continue;
    if (matches(column.levels[level])) {
      census.matches += counts[level];
      ++census.match_levels;
    } else if (!is_missing_mark(column.levels[level])) {
      if (census.stray_levels++ == 0) census.first_stray = level;
      census.strays += counts[level];
      if (2 * census.strays > cells || (census.matches == 0 && census.stray_levels > kEnoughStrays)) break;
    }
  }
  return census;
}

bool is_id_name(std::string_view name) {
  if (is_among(trim(name), {"", "#"})) return true;  // as pandas and R write their row numbers
  const std::vector<std::string> words = words_of_name(name);
  if (words.empty()) return false;
  const std::string_view last = words.back();
  if (words.front() == "id" || is_among(last, {"id", "uid", "uuid", "guid", "key", "no", "nr", "number"})) return true;
  const bool counts_rows = words.size() == 1 || is_among(words.front(), {"row", "record", "sample", "line"});
  if (counts_rows && is_among(last, {"index", "idx", "num", "row", "rownames", "rownum", "serial", "unnamed"})) {
    return true;
  }
  // Many words end in "id" (paid, acid), so only known stems count.
  return last.ends_with("id") &&
         is_among(last.substr(0, last.size() - 2),
                  {"user",    "customer",    "cust",    "client",   "order", "row",       "record", "item",
                   "product", "patient",     "student", "employee", "emp",   "passenger", "person", "member",
                   "account", "transaction", "session", "sample",   "case",  "object",    "loan"});
}

}  // namespace spinet
