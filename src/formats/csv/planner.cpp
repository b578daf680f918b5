#include "formats/csv/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/text_index.h"
#include "formats/csv/totals.h"

namespace spinet {
namespace {

std::string describe_separator(char separator) {
  if (separator == '\n') return "one column";
  return separator == '\t' ? "tabs" : separator == ' ' ? "blanks" : fmt::format("separator '{}'", separator);
}

}  // namespace

CsvPlanner::CsvPlanner(InputStream& input, ReadOptions options, const FirstColumns* first)
    : input_(input), options_(std::move(options)), first_(first) {
  TextPosition top = take_sample();
  // The title that --skip passes over stands only above the first piece of a file that was split.
  if (options_.skip > 0 && first_ != nullptr && first_->has_header && !start_.has_header) {
    options_.skip.reset();
    top = take_sample();
  }
  if (sample_.is_cut_short && sample_.rows.empty())
    refuse("{} has no row that ends within the limit of {} MB", input_.name(), kMaxRowBytes >> 20);
  if (sample_.rows.empty())
    throw NoRows(
        fmt::format("{} is empty{}: it has no rows", input_.name(), top.line > 1 ? " below the skipped lines" : ""));
  make_plan(top);
}

std::span<const SampleRow> CsvPlanner::data_rows() const {
  const auto rows = std::span(sample_.rows).subspan(start_.row + (start_.has_header ? 1 : 0));
  return rows.first(std::min(rows.size(), std::min(plan_.max_rows, kMaxTableRows) + settled_rows_));
}

// Returns where the sample starts. On a live pipe, waits for a row of data.
TextPosition CsvPlanner::take_sample() {
  for (;;) {
    TextPosition top = find_start(input_, options_.skip.value_or(0));
    const std::string hint(input_.peek(top.offset + 6).substr(top.offset));
    if (hint.size() == 6 && hint.starts_with("sep=") && (hint[5] == '\n' || hint[5] == '\r')) {  // Excel's
      if (options_.separator.empty()) options_.separator = hint.substr(4, 1);
      top = find_start(input_, top.line);
    }
    sample_ = guess_dialect(input_, top, options_);
    start_ = sample_.rows.empty() ? TableStart{} : guess_table_start(sample_, options_, first_);
    const bool is_open = sample_.fault && sample_.fault->kind == TextFault::Kind::quote;
    const bool lacks_rows = data_rows().empty() && (!sample_.fault || is_open);
    if (input_.is_live() && lacks_rows && input_.peek(2 * sample_.end + 256, sample_.end).size() > sample_.end &&
        sample_.end < kMaxRowBytes) {
      continue;
    }
    if (sample_.fault && sample_.rows.size() < 2) refuse_text(*sample_.fault, input_.name());
    return top;
  }
}

void CsvPlanner::make_plan(TextPosition top) {
  const SampleRow& first = sample_.rows[start_.row];
  plan_ = {.start = start_.has_header ? first.end
                    : start_.row == 0 ? top
                                      : first.start,
           .dialect = sample_.dialect,
           .missing = missing_marks(options_),
           .max_rows = options_.rows.value_or(kMaxTableRows + 1),
           .row_bytes = sample_.rows.back().end.offset - sample_.rows.back().start.offset,
           .stop_at_misfit = true};
  if (start_.has_header) pass_over_units();
  name_columns();
  // A header of numbers, or of one word, may well equal a row of data.
  if (start_.has_header && first.filled() > 1 && !std::ranges::all_of(first.cells, could_be_number)) {
    plan_.header = trim(input_.peek(first.end.offset).substr(first.start.offset));
    const auto below = sample_.rows.begin() + static_cast<std::ptrdiff_t>(start_.row) + 1;
    const auto is_repeat = [&](const SampleRow& row) {
      return row.cells.size() == first.cells.size() &&
             std::equal(row.cells.begin() + 1, row.cells.end(), first.cells.begin() + 1);
    };
    sample_.rows.erase(std::remove_if(below, sample_.rows.end(), is_repeat), sample_.rows.end());
  }
  plan_.keep_empty_rows = options_.expected && plan_.names.size() == 1;
  choose_marks_and_roles();
}

void CsvPlanner::pass_over_units() {
  const auto row = sample_.rows.begin() + static_cast<std::ptrdiff_t>(start_.row) + 1;
  first_row_ = judge_first_row({row, sample_.rows.end()}, plan_.missing);
  if (first_row_ == FirstRow::data) return;
  first_row_line_ = row->start.line;
  if (first_row_ == FirstRow::doubtful) return;
  plan_.start = row->end;
  sample_.rows.erase(row);
}

// The header's cells, fitted to rows that all end in a separator, or that start with a row name as R writes them.
std::vector<std::string> CsvPlanner::header_cells() const {
  std::vector<std::string> names = sample_.rows[start_.row].cells;
  const auto rows = data_rows();
  if (rows.empty()) return names;
  while (names.size() > sample_.width && names.back().empty()) names.pop_back();
  if (names.size() > 1 && names.size() > rows[0].cells.size() && names.back().empty()) names.pop_back();
  const auto all_wider = [&](auto is_so) {
    return std::ranges::all_of(
        rows, [&](const SampleRow& row) { return row.cells.size() == names.size() + 1 && is_so(row); });
  };
  if (all_wider([](const SampleRow& row) { return row.cells.back().empty(); })) {
    names.emplace_back();
  } else if (rows.size() > 2 && sample_.rows[start_.row].starts_quoted &&
             all_wider([](const SampleRow& row) { return row.starts_quoted; })) {
    names.emplace(names.begin());
  }
  return names;
}

void CsvPlanner::name_columns() {
  const SampleRow& first = sample_.rows[start_.row];
  std::vector<std::string> names = start_.has_header ? header_cells() : first.cells;
  if (names.size() > kMaxTableColumns)
    refuse("{} has {} columns; the limit is {}", input_.name(), names.size(), kMaxTableColumns);
  unnamed_.assign(names.size(), false);
  if (!start_.has_header && first_ != nullptr && is_as_wide(first, *first_)) {
    plan_.names = first_->names;
    if (names.size() > plan_.names.size()) plan_.names.push_back(std::to_string(names.size()));
    for (size_t c = 0; c < names.size(); ++c) unnamed_[c] = c >= first_->names.size() || first_->is_void[c];
    return;
  }
  if (!start_.has_header || (options_.expected && !options_.expected->layout.header)) {
    const bool is_needed = options_.expected && fits_model(names.size(), *options_.expected);
    unnamed_.back() = names.back().empty() && !is_needed;
    plan_.names = positional_names(names.size() - (unnamed_.back() ? 1 : 0), options_);
    if (unnamed_.back()) plan_.names.push_back(std::to_string(names.size()));
    return;
  }
  if (TextIndex(names).has_repeats() || std::ranges::any_of(names, &std::string::empty)) make_distinct(names);
  plan_.names = std::move(names);
}

void CsvPlanner::make_distinct(std::vector<std::string>& names) {
  std::unordered_map<std::string, size_t> uses;
  for (const std::string& name : names) uses[name] = 0;
  for (size_t c = 0; c < names.size(); ++c) {
    unnamed_[c] = names[c].empty();
    const std::string base = unnamed_[c] ? "unnamed" : names[c];
    if (uses[base]++ == 0) {
      names[c] = base;
      continue;
    }
    while (uses.contains(names[c] = fmt::format("{}.{}", base, uses[base]))) ++uses[base];
    if (!unnamed_[c]) renamed_ = names[c];
  }
}

bool CsvPlanner::is_number_or_missing(const std::string& cell) const {
  return parse_number(cell, plan_.marks) || is_missing_mark(cell) || std::ranges::count(plan_.missing, cell) > 0;
}

MarksGuess CsvPlanner::weigh_marks() const {
  return guess_marks(data_rows(), late_cells_, plan_.dialect.separator, options_, input_.name());
}

void CsvPlanner::choose_marks_and_roles() {
  marks_ = weigh_marks();
  plan_.marks = marks_.marks;
  if (settled_rows_ > 0) {
    plan_.roles = settled_roles_;
    return;
  }
  plan_.roles = roles_for(plan_.names, options_);
  for (const SampleRow& row : data_rows()) {
    for (size_t c = 0; c < std::min(row.cells.size(), plan_.roles.size()); ++c) {
      ColumnRole& role = plan_.roles[c];
      const bool may_be_left_out = &row == &sample_.rows.back() && is_totals_caption(row.cells[c]);
      if (role.numbers && !role.is_fixed && !may_be_left_out) role.numbers = is_number_or_missing(row.cells[c]);
    }
  }
  choose_pixels();
}

// As doubles, the pixels of a wide file would take 64 times the room of their bits.
void CsvPlanner::choose_pixels() {
  constexpr size_t kLeastPacked = 512;
  plan_.pixels.clear();
  if (!options_.as_bits || plan_.names.size() < kLeastPacked || !plan_.missing.empty() || unnamed_.back()) return;
  if (options_.expected && !options_.expected->numbers.empty()) {
    const std::vector<std::string>& wanted = options_.expected->numbers;
    std::unordered_map<std::string_view, size_t> places;
    for (size_t c = 0; c < plan_.names.size(); ++c) places.emplace(plan_.names[c], c);
    for (const std::string& name : wanted) {
      const auto place = places.find(name);
      if (place == places.end()) return plan_.pixels.clear();
      plan_.pixels.push_back(place->second);
    }
    return;
  }
  for (size_t c = 0; c < plan_.names.size(); ++c) {
    if (!plan_.roles[c].has_text() && fold_case(plan_.names[c]) != "label") plan_.pixels.push_back(c);
  }
}

// The first pass stops at its first misfit, and the second collects all others, so a batch is read few times.
void CsvPlanner::mend(const Body& body, size_t pass) {
  if (body.fault) return mend_quotes(*body.fault);
  plan_.stop_at_misfit = false;
  for (const Misfit& misfit : body.misfits) {
    if (could_be_number(misfit.cell)) late_cells_.push_back(misfit.cell);
  }
  if (pass <= 2 && weigh_marks().marks != plan_.marks) return mend_marks(body);
  for (const Misfit& misfit : body.misfits) mend_role(misfit);
  choose_pixels();
}

void CsvPlanner::mend_quotes(const TextFault& fault) {
  const bool were_handed_out = settled_rows_ > 0 && !plan_.watches_quotes;
  const bool quotes_matter = !options_.quote.empty() || sample_.well_quoted > 0 || were_handed_out;
  const bool is_apostrophe = plan_.dialect.quote == '\'' || plan_.dialect.quote == 0;
  if (fault.kind != TextFault::Kind::quote || quotes_matter || is_apostrophe) refuse_text(fault, input_.name());
  plan_.dialect.quote = 0;
}

void CsvPlanner::mend_marks(const Body& body) {
  const NumberMarks before = plan_.marks;
  choose_marks_and_roles();
  const bool only_adds_thousands = before.thousands == 0 && plan_.marks.decimal == before.decimal;
  if (settled_rows_ == 0 || plan_.watches_marks || only_adds_thousands) return;
  const auto shown = std::ranges::find_if(body.misfits, could_be_number, &Misfit::cell);
  const Misfit& misfit = shown == body.misfits.end() ? body.misfits[0] : *shown;
  refuse(
      "{}, line {}: '{:.60}' has other marks than the numbers above it, which were read with the decimal mark '{}'; "
      "give --decimal and --thousands as they hold for the whole file",
      input_.name(), misfit.line, misfit.cell, before.decimal);
}

// Totals and mixed currencies are judged later, on the whole column.
void CsvPlanner::mend_role(const Misfit& misfit) {
  ColumnRole& role = plan_.roles[misfit.column];
  const bool is_price = parse_number(misfit.cell, plan_.marks).has_value();
  if (role.is_fixed && first_row_ == FirstRow::doubtful && misfit.line == first_row_line_) {
    refuse("{}, line {}: column '{}' holds numbers, but here it has '{:.60}'; if this is a row of units, remove it",
           input_.name(), misfit.line, plan_.names[misfit.column], misfit.cell);
  }
  if (role.is_fixed && !is_price && !is_totals_caption(misfit.cell)) refuse_misfit(misfit, plan_, input_.name());
  const std::string_view above = plan_.currencies.empty() ? "" : plan_.currencies[misfit.column];
  if (is_price && !above.empty() && role.is_fixed) {
    refuse("{}, line {}: column '{}' has amounts in '{}', but this cell is '{:.60}'; convert them to one currency",
           input_.name(), misfit.line, plan_.names[misfit.column], above, misfit.cell);
  }
  role.numbers = false;
}

void CsvPlanner::keep_only(size_t rows) {
  plan_.max_rows = rows;
  choose_marks_and_roles();
}

void CsvPlanner::settle(size_t rows) {
  settled_rows_ += rows;
  settled_roles_ = plan_.roles;
  plan_.stop_at_misfit = true;
}

// For a model's later files, only what is news.
void CsvPlanner::state_guesses(ReadingNotes& notes) const {
  const FileLayout* trained = options_.expected ? &options_.expected->layout : nullptr;
  const auto add = [&](bool wanted, const std::string& guess) {
    if (wanted) notes.guess(guess);
  };
  add(options_.separator.empty() && trained == nullptr, describe_separator(plan_.dialect.separator));
  add(start_.row > 0, fmt::format("the table starts on line {} (--skip)", sample_.rows[start_.row].start.line));
  add(!options_.header && (trained == nullptr || trained->header != start_.has_header),
      start_.has_header ? "the first row is a header (--header)" : "no header (--header)");
  add(options_.quote.empty() && plan_.dialect.quote != '"',
      plan_.dialect.quote == 0 ? "quotes are plain text (--quote)" : "single quotes (--quote)");
  const NumberMarks usual = trained != nullptr ? trained->marks : NumberMarks{};
  add(options_.decimal.empty() && plan_.marks.decimal != usual.decimal,
      fmt::format("decimal mark '{}' (--decimal)", plan_.marks.decimal));
  add(options_.thousands.empty() && plan_.marks.thousands != usual.thousands && plan_.marks.thousands != 0,
      fmt::format("thousands mark '{}' (--thousands)", plan_.marks.thousands));
  add(!marks_.ambiguous_cell.empty(), fmt::format("'{}' is read as {} (--decimal)", marks_.ambiguous_cell,
                                                  parse_number(marks_.ambiguous_cell, plan_.marks).value_or(0)));
  const SampleRow& top = data_rows().empty() ? sample_.rows.back() : data_rows().front();
  add(top.cells.size() > 1 && std::ranges::all_of(top.cells, is_missing_mark),
      fmt::format("line {} is read as a row whose values are all missing", top.start.line));
  add(first_row_ == FirstRow::units, fmt::format("line {} is left out as a row of units (--missing)", first_row_line_));
  add(first_row_ == FirstRow::doubtful,
      fmt::format("line {} is read as data, so remove it if it is a row of units", first_row_line_));
  add(!renamed_.empty(), fmt::format("repeated names are numbered, as in '{}'", renamed_));
}

}  // namespace spinet
