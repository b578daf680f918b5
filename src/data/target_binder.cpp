#include "data/target_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/column_lookup.h"
#include "data/convert.h"

namespace spinet {
namespace {

constexpr std::int32_t kNoLabel = -2;

const Column& require_target(const Table& table, const std::string& name) {
  if (const Column* column = find_column(table, name)) return *column;
  if (table.columns.empty()) refuse("{} has no labels; give a file of them with --labels", table.source);
  refuse("{} lacks the target column '{}'. Its columns are {}", table.source, name, ColumnLookup(table).list_names());
}

void bind_quantities(const TargetSpec& target, const Table& table, TargetValues& values) {
  values.numbers = Matrix<double>(table.rows(), target.names.size());
  for (size_t i = 0; i < target.names.size(); ++i) {
    const Column& column = require_target(table, target.names[i]);
    const Converted converted = to_numbers(table, column, Strays::refuse);
    if (const auto trained = target.currencies.find(target.names[i]); trained != target.currencies.end()) {
      require_currency(table, column, trained->second);
    }
    if (converted.strays > 0) {
      refuse("{}: the target '{}' is infinite; correct it or leave it empty", table.locate(converted.first_stray),
             column.name);
    }
    for (size_t row = 0; row < table.rows(); ++row) values.numbers(row, i) = converted.numbers[row];
  }
  for (std::uint32_t row = 0; row < table.rows(); ++row) {
    const auto is_missing = [](double number) { return std::isnan(number); };
    if (std::ranges::none_of(values.numbers.view()[row], is_missing)) values.rows.push_back(row);
  }
}

}  // namespace

TargetBinder::TargetBinder(const TargetSpec& target, std::string weight)
    : target_(target), weight_(std::move(weight)) {}

// Each level's class, kNewClass or kNoLabel.
std::vector<std::int32_t> TargetBinder::match_labels(const Table& table, const Column& text) {
  std::vector<std::int32_t> classes(text.levels.size(), TargetValues::kNewClass);
  if (table.first_row == 0 || spelled_alike_.empty()) {
    spelled_alike_.assign(target_.labels.size(), false);
    respelled_.clear();
  }
  if (text.levels == target_.labels) {  // a caller's own codes: labels such as "1" and "01" stay apart
    std::iota(classes.begin(), classes.end(), 0);
    spelled_alike_.assign(classes.size(), true);
  } else if (!index_ || marks_ != table.layout.marks) {
    marks_ = table.layout.marks;
    index_.emplace(target_.labels, marks_);
    labels_are_numbers_ = std::ranges::all_of(
        target_.labels, [&](const std::string& label) { return parse_number(label, marks_).has_value(); });
  }
  for (size_t level = 0; level < classes.size(); ++level) {
    if (classes[level] >= 0) continue;
    const std::string_view cell = trim(text.levels[level]);
    if (const auto code = index_->find(cell)) {
      classes[level] = *code;
      spelled_alike_[*code] = true;
    } else if (cell.empty() ||
               (labels_are_numbers_ && (is_missing_mark(cell) || std::isinf(parse_double(cell).value_or(0))))) {
      classes[level] = kNoLabel;
    }
  }
  match_similar(table, text, classes);
  return classes;
}

// Another spelling is the same label only in a file that does not use both.
void TargetBinder::match_similar(const Table& table, const Column& text, std::vector<std::int32_t>& classes) {
  for (size_t level = 0; level < classes.size(); ++level) {
    if (classes[level] != TargetValues::kNewClass) continue;
    const std::string& spelling = text.levels[level];
    const bool is_news = odd_labels_.size() < kMaxClasses && odd_labels_.insert(spelling).second;
    const auto code = index_->find_similar(spelling);
    if (is_news && !code) new_labels_.push_back(spelling);
    if (!code) continue;
    classes[level] = *code;
    const std::string place = table.locate(first_row_of(text, level));
    respelled_.try_emplace(*code, Respelling{spelling, place});
    if (!is_news) continue;
    respelling_notices_.push_back(
        fmt::format("{}: the label '{}' is taken as the model's '{}'", place, spelling, target_.labels[*code]));
  }
  for (const auto& [code, other] : respelled_) {
    if (!spelled_alike_[code]) continue;
    refuse("{}: the label '{}' is new, yet nearly the model's '{}', which this file has too; spell them alike",
           other.place, other.spelling, target_.labels[code]);
  }
}

void TargetBinder::bind_classes(const Table& table, TargetValues& values) {
  Column storage;
  const Column& text = as_text(require_target(table, target_.names[0]), storage);
  const std::vector<std::int32_t> classes = match_labels(table, text);
  values.classes = large_vector<std::int32_t>(table.rows());
  spread_levels<std::int32_t>(text, classes, kNoLabel, values.classes.data());
  if (std::ranges::all_of(values.classes, [](std::int32_t label) { return label >= 0; })) {
    values.rows = large_vector<std::uint32_t>(table.rows());
    return std::iota(values.rows.begin(), values.rows.end(), 0);
  }
  for (std::uint32_t row = 0; row < values.classes.size(); ++row) {
    unknown_rows_ += values.classes[row] == TargetValues::kNewClass;
    if (values.classes[row] == kNoLabel) {
      values.classes[row] = 0;
    } else {
      values.rows.push_back(row);
    }
  }
}

void TargetBinder::bind_weights(const Table& table, TargetValues& values) {
  const Column& column = require_column(table, weight_, "--weight");
  weight_ = column.name;
  const Converted converted = to_numbers(table, column, Strays::refuse);
  values.weights.resize(table.rows());
  for (const std::uint32_t row : values.rows) {
    const double weight = converted.numbers[row];
    if (!(weight >= 0 && weight <= std::numeric_limits<float>::max())) {
      refuse("{}: a weight in column '{}' must be a number of 0 or more, but is '{}'", table.locate(row), column.name,
             cell_text(column, row));
    }
    values.weights[row] = static_cast<float>(weight);
    has_weight_ = has_weight_ || values.weights[row] > 0;
  }
}

TargetValues TargetBinder::bind(const Table& table) {
  check_lengths(table);
  sources_.add(table);
  TargetValues values;
  values.rows.reserve(table.rows());
  target_.task == Task::classification ? bind_classes(table, values) : bind_quantities(target_, table, values);
  if (!weight_.empty()) bind_weights(table, values);
  rows_ += table.rows();
  used_rows_ += values.rows.size();
  return values;
}

void TargetBinder::finish(const Run& run) const {
  if (used_rows_ == 0) refuse("{}: no row has a value for the target {}", sources_.text(), quote_some(target_.names));
  if (unknown_rows_ == used_rows_) {
    const bool is_one = sources_.count() == 1;
    refuse("{} {} none of the model's labels: {} {}, and the model knows {}; spell them alike", sources_.text(),
           is_one ? "has" : "have", is_one ? "it has" : "they have", quote_some(new_labels_),
           quote_some(target_.labels));
  }
  if (!weight_.empty() && !has_weight_) refuse("{}: every weight in column '{}' is zero", sources_.text(), weight_);
  state(run);
}

void TargetBinder::state(const Run& run) const {
  for (const std::string& notice : respelling_notices_) run.notice(notice);
  if (unknown_rows_ > 0) {
    run.notice(fmt::format("{}: {} with a label that training never saw, counted as wrong: {}. The model knows {}",
                           sources_.text(), counted(unknown_rows_, "row"), quote_some(new_labels_),
                           quote_some(target_.labels)));
  }
  if (used_rows_ < rows_)
    run.notice(fmt::format("{}: skipped {} with no target", sources_.text(), counted(rows_ - used_rows_, "row")));
}

TargetValues bind(const TargetSpec& target, const Table& table, const std::string& weight, const Run& run) {
  TargetBinder binder(target, weight);
  TargetValues values = binder.bind(table);
  binder.finish(run);
  return values;
}

}  // namespace spinet
