#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "formats/csv/planner.h"
#include "formats/csv/totals.h"
#include "formats/readers.h"

namespace spinet {
namespace {

const FirstColumns* continued_file(const InputStream& input, const Reading& reading) {
  const auto& first = reading.first_columns;
  return first && first->source != input.name() ? &*first : nullptr;
}

// The first row that has a value, or the number of rows.
size_t first_filled_row(const Column& column, size_t rows) {
  for (size_t row = 0; row < rows; ++row) {
    if (column.has_text() ? column.codes[row] != Column::kEmpty : !std::isnan(column.numbers[row])) return row;
  }
  return rows;
}

// Reads each batch by the plan. Where its rows prove the plan wrong, has that mended and reads the batch again.
class CsvSource : public TableSource {
 public:
  CsvSource(InputStream& input, Reading& reading)
      : input_(input),
        reading_(reading),
        planner_(input, reading.options, continued_file(input, reading)),
        stream_(input, reading.batch_bytes) {
    plan_.watches_marks = plan_.watches_quotes = reading.batch_bytes != kWholeFile;
    if (reading.batch_bytes == kWholeFile) input.allow_restart();
  }

  Table next() override {
    if (reading_.batch_bytes != kWholeFile) input_.allow_restart_from(plan_.start.offset);
    Body body = read_without_totals();
    Table& table = body.table;
    const size_t rows = table.rows();
    ended_ = !stream_.advance(plan_, body) || has_met_totals_;
    if (!ended_ && rows > 0) planner_.settle(rows);
    if (!ended_ && rows > 0 && !reading_.options.rows) totals_.add(table);
    if (ended_ && !doubt_.empty()) reading_.run.notice(doubt_);
    if (rows_ == 0 && (rows > 0 || ended_)) note_columns(table);
    rows_ += rows;
    if (ended_ && rows_ == 0)
      throw NoRows(table.source + " has a header and no rows; if that line is data, give --header no");
    if (plan_.pixels.empty() && rows > 0) drop_void_columns(table);
    const FirstColumns* first = continued_file(input_, reading_);
    table.has_header = planner_.has_header() || (first != nullptr && first->has_header);
    table.layout = {.separator = plan_.dialect.separator,
                    .quote = plan_.dialect.quote,
                    .marks = plan_.marks,
                    .missing = plan_.missing};
    if (!plan_.pixels.empty()) table.layout.names = plan_.names;
    planner_.state_guesses(reading_.notes);
    reading_.notes.count_skipped(body.repeated_headers, body.empty_rows);
    return std::move(table);
  }

  bool ended() const override { return ended_; }

 private:
  Body read_rows() {
    for (size_t pass = 1;; ++pass) {
      Body body = stream_.read(plan_, reading_.run);
      if (!body.fault && body.misfits.empty()) return body;
      planner_.mend(body, pass);
    }
  }

  Body read_without_totals() {
    constexpr std::chrono::milliseconds kTimeToClose{200};
    Body body;
    LastRow last = LastRow::data;
    // Where it matters whether a live pipe ends here, its writer is given time to close it.
    const auto may_end = [&] { return last == LastRow::totals || (plan_.keep_empty_rows && body.ends_empty); };
    do {
      body = read_rows();
      last = reading_.options.rows ? LastRow::data : totals_.judge(body.table);
    } while (stream_.source().is_paused() && may_end() && input_.stirs_within(kTimeToClose));

    const size_t rows = body.table.rows();
    const size_t all_rows = reading_.rows_before + rows_ + rows;
    if (rows > 0) doubt_.clear();
    if (last == LastRow::data) return body;
    const std::string place = body.table.locate(rows - 1);
    if (last == LastRow::doubtful || !stream_.source().ended()) {
      doubt_ = fmt::format("{}: read as data; if it is a row of totals, give --rows {}", place, all_rows - 1);
      return body;
    }
    reading_.run.notice(fmt::format("{}: left out as a row of totals; --rows {} keeps it", place, all_rows));
    has_met_totals_ = true;
    body = {};
    planner_.keep_only(rows - 1);  // its caption may have made text of a column of numbers
    return read_rows();
  }

  // The first batch decides which columns without a name are left out as empty.
  void note_columns(const Table& table) {
    is_void_.assign(plan_.names.size(), false);
    if (!plan_.pixels.empty()) return;
    const FirstColumns* first = continued_file(input_, reading_);
    const auto& expected = reading_.options.expected;
    const auto is_needed = [&](const std::string& name) {
      if (expected && !ended_ && std::ranges::count(expected->layout.names, name) > 0) return true;
      if (first == nullptr) return false;
      const auto found = std::ranges::find(first->names, name);
      return found != first->names.end() && !first->is_void[static_cast<size_t>(found - first->names.begin())];
    };
    std::vector<bool> is_numeric;
    for (size_t c = 0; c < is_void_.size(); ++c) {
      const bool is_empty = first_filled_row(table.columns[c], table.rows()) == table.rows();
      is_void_[c] = planner_.is_unnamed(c) && is_empty && !is_needed(plan_.names[c]);
      is_numeric.push_back(plan_.roles[c].numbers && !is_empty);
    }
    std::optional<FirstColumns>& known = reading_.first_columns;
    if (!known && !reading_.is_one_file)
      known = {table.source, planner_.has_header(), plan_.names, is_numeric, is_void_};
    // A header alone says nothing of the types.
    if (known && known->names == plan_.names && std::ranges::count(known->is_numeric, true) == 0)
      known->is_numeric = is_numeric;
  }

  void drop_void_columns(Table& table) const {
    if (std::ranges::find(is_void_, true) == is_void_.end()) return;
    const size_t rows = table.rows();
    std::vector<Column> kept;
    for (size_t c = 0; c < table.columns.size(); ++c) {
      if (!is_void_[c]) {
        kept.push_back(std::move(table.columns[c]));
      } else if (const size_t row = first_filled_row(table.columns[c], rows);
                 row < rows && !reading_.options.expected) {
        refuse(
            "{}: column {} has a value, but was left out, for it has no name and its first rows are empty; name it in "
            "a header",
            table.locate(row), c + 1);
      }
    }
    table.columns = std::move(kept);
  }

  InputStream& input_;
  Reading& reading_;
  CsvPlanner planner_;
  BodyPlan& plan_ = planner_.plan();
  BodyStream stream_;
  TotalsJudge totals_;
  std::vector<bool> is_void_;
  std::string doubt_;  // the notice to give if no row follows
  size_t rows_ = 0;
  bool has_met_totals_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<TableSource> open_csv(InputStream& input, Reading& reading) {
  return std::make_unique<CsvSource>(input, reading);
}

}  // namespace spinet
