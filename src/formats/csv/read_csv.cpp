#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/errors.h"
#include "core/text.h"
#include "data/cells.h"
#include "data/levels.h"
#include "formats/csv/body.h"
#include "formats/csv/sample.h"
#include "formats/csv/totals.h"
#include "formats/readers.h"

namespace spinet {
namespace {

std::string describe_separator(char separator) {
  if (separator == '\n') return "one column";
  return separator == '\t' ? "tabs" : separator == ' ' ? "blanks" : fmt::format("separator '{}'", separator);
}

// Guesses a plan from the first rows, and reads by it. Where later rows prove it wrong, mends it and reads again.
class CsvReader {
 public:
  CsvReader(InputStream& input, ReadOptions options, const Run& run)
      : input_(input), options_(std::move(options)), run_(run) {}

  Table read() {
    make_plan();
    Body body = read_rows();
    const LastRow last = options_.rows ? LastRow::data : judge_last_row(body.table);
    if (last != LastRow::data) state_totals(body.table, last);
    if (last == LastRow::totals) {  // its caption may have made text of a column of numbers
      plan_.max_rows = body.table.rows() - 1;
      body = {};
      choose_marks_and_roles();
      body = read_rows();
    }
    Table& table = body.table;
    if (table.rows() == 0) refuse("{} has a header and no rows; if that line is data, give --header no", table.source);
    if (plan_.pixels.empty()) drop_empty_unnamed_columns(table);
    table.has_header = start_.has_header;
    table.layout = {.header = start_.has_header,
                    .separator = plan_.dialect.separator,
                    .quote = plan_.dialect.quote,
                    .marks = plan_.marks,
                    .missing = plan_.missing};
    if (!plan_.pixels.empty()) table.layout.names = std::move(plan_.names);
    state_guesses(body);
    return std::move(table);
  }

 private:
  Body read_rows() {
    for (size_t pass = 1;; ++pass) {
      choose_pixels();
      Body body = read_body(input_, plan_, run_);
      if (!body.fault && body.misfits.empty()) return body;
      mend_plan(body, pass);
    }
  }

  void state_totals(const Table& table, LastRow last) const {
    const std::string place = table.locate(table.rows() - 1);
    run_.notice(
        last == LastRow::totals
            ? fmt::format("{}: left out as a row of totals; --rows {} keeps it", place, table.rows())
            : fmt::format("{}: read as data; if it is a row of totals, give --rows {}", place, table.rows() - 1));
  }

  std::span<const SampleRow> data_rows() const {
    const auto rows = std::span(sample_.rows).subspan(start_.row + (start_.has_header ? 1 : 0));
    return rows.first(std::min(rows.size(), plan_.max_rows));
  }

  [[noreturn]] void refuse_no_rows(TextPosition top) const {
    if (sample_.is_cut_short)
      refuse("{} has no row that ends within the limit of {} MB", input_.name(), kMaxRowBytes >> 20);
    refuse("{} is empty{}: it has no rows", input_.name(), top.line > 1 ? " below the skipped lines" : "");
  }

  void make_plan() {
    TextPosition top = find_start(input_, options_.skip.value_or(0));
    const std::string hint(input_.peek(top.offset + 6).substr(top.offset));
    if (hint.size() == 6 && hint.starts_with("sep=") && (hint[5] == '\n' || hint[5] == '\r')) {  // Excel's
      if (options_.separator.empty()) options_.separator = hint.substr(4, 1);
      top = find_start(input_, top.line);
    }
    sample_ = guess_dialect(input_, top, options_);
    if (sample_.fault && sample_.rows.size() < 2) refuse_text(*sample_.fault, input_.name());
    if (sample_.rows.empty()) refuse_no_rows(top);
    start_ = guess_table_start(sample_, options_);
    const SampleRow& first = sample_.rows[start_.row];
    plan_ = {.start = start_.has_header ? first.end
                      : start_.row == 0 ? top
                                        : first.start,
             .dialect = sample_.dialect,
             .missing = missing_marks(options_),
             .max_rows = options_.rows.value_or(kMaxTableRows + 1),
             .row_bytes = sample_.rows.back().end.offset - sample_.rows.back().start.offset,
             .stop_at_misfit = true};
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

  // The header's cells, fitted to rows that all end in a separator, or that start with a row name as R writes them.
  std::vector<std::string> header_cells() const {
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

  void name_columns() {
    const SampleRow& first = sample_.rows[start_.row];
    std::vector<std::string> names = start_.has_header ? header_cells() : first.cells;
    if (names.size() > kMaxTableColumns)
      refuse("{} has {} columns; the limit is {}", input_.name(), names.size(), kMaxTableColumns);
    unnamed_.assign(names.size(), false);
    if (!start_.has_header || (options_.expected && !options_.expected->layout.header)) {
      const bool is_needed = options_.expected && fits_model(names.size(), *options_.expected);
      unnamed_.back() = names.back().empty() && !is_needed;
      plan_.names = positional_names(names.size() - (unnamed_.back() ? 1 : 0), options_);
      if (unnamed_.back()) plan_.names.push_back(std::to_string(names.size()));
      return;
    }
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
    plan_.names = std::move(names);
  }

  bool is_number_or_missing(const std::string& cell) const {
    return parse_number(cell, plan_.marks) || is_missing_mark(cell) || std::ranges::count(plan_.missing, cell) > 0;
  }

  MarksGuess weigh_marks() const {
    return guess_marks(data_rows(), late_cells_, plan_.dialect.separator, options_, input_.name());
  }

  void choose_marks_and_roles() {
    marks_ = weigh_marks();
    plan_.marks = marks_.marks;
    plan_.roles = roles_for(plan_.names, options_);
    for (const SampleRow& row : data_rows()) {
      for (size_t c = 0; c < std::min(row.cells.size(), plan_.roles.size()); ++c) {
        ColumnRole& role = plan_.roles[c];
        if (role.numbers && !role.is_fixed) role.numbers = is_number_or_missing(row.cells[c]);
      }
    }
  }

  // As doubles, the pixels of a wide file would take 64 times the room of their bits.
  void choose_pixels() {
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

  // The first pass stops at its first misfit, and the second collects all others, so a file is read few times.
  void mend_plan(const Body& body, size_t pass) {
    if (body.fault) {
      const bool quotes_matter = !options_.quote.empty() || sample_.well_quoted > 0;
      const bool is_apostrophe = plan_.dialect.quote == '\'' || plan_.dialect.quote == 0;
      if (body.fault->kind != TextFault::Kind::quote || quotes_matter || is_apostrophe)
        refuse_text(*body.fault, input_.name());
      plan_.dialect.quote = 0;
      return;
    }
    plan_.stop_at_misfit = false;
    for (const Misfit& misfit : body.misfits) {
      if (could_be_number(misfit.cell)) late_cells_.push_back(misfit.cell);
    }
    if (pass <= 2 && weigh_marks().marks != plan_.marks) return choose_marks_and_roles();
    for (const Misfit& misfit : body.misfits) {
      // Totals and mixed currencies are judged later, on the whole column.
      const bool can_wait = is_totals_caption(misfit.cell) || parse_number(misfit.cell, plan_.marks);
      if (plan_.roles[misfit.column].is_fixed && !can_wait) refuse_misfit(misfit, plan_, input_.name());
      plan_.roles[misfit.column].numbers = false;
    }
  }

  void drop_empty_unnamed_columns(Table& table) const {
    std::vector<Column> kept;
    for (size_t c = 0; c < table.columns.size(); ++c) {
      Column& column = table.columns[c];
      const bool is_void = unnamed_[c] && column.levels.empty() &&
                           std::ranges::all_of(column.numbers, [](double x) { return std::isnan(x); });
      if (!is_void) kept.push_back(std::move(column));
    }
    table.columns = std::move(kept);
  }

  // For a model's later files, only what is news.
  void state_guesses(const Body& body) const {
    std::string guesses;
    const FileLayout* trained = options_.expected ? &options_.expected->layout : nullptr;
    const auto add = [&](bool wanted, const std::string& guess) {
      guesses += !wanted ? "" : guesses.empty() ? guess : "; " + guess;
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
    add(!renamed_.empty(), fmt::format("repeated names are numbered, as in '{}'", renamed_));
    add(body.repeated_headers > 0, fmt::format("{} skipped", counted(body.repeated_headers, "repeated header")));
    add(body.empty_rows > 0, fmt::format("{} skipped", counted(body.empty_rows, "empty row")));
    if (!guesses.empty()) run_.notice(fmt::format("{}: {}", input_.name(), guesses));
  }

  InputStream& input_;
  ReadOptions options_;
  const Run& run_;
  Sample sample_;
  TableStart start_;
  BodyPlan plan_;
  MarksGuess marks_;
  std::vector<bool> unnamed_;
  std::string renamed_;
  std::vector<std::string> late_cells_;  // numbers from below the sample that the marks did not fit
};

}  // namespace

Table read_csv(InputStream& input, const ReadOptions& options, const Run& run) {
  input.allow_restart();
  return CsvReader(input, options, run).read();
}

}  // namespace spinet
