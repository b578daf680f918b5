#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/csv/body.h"
#include "formats/csv/sample.h"
#include "formats/csv/units_row.h"

namespace spinet {

/// Guesses from the first rows how to read a file, and mends the plan where later rows prove it wrong.
class CsvPlanner {
 public:
  /// `first` is the file that this one may continue; null if there is none.
  CsvPlanner(InputStream& input, ReadOptions options, const FirstColumns* first);

  BodyPlan& plan() { return plan_; }
  bool has_header() const { return start_.has_header; }
  bool is_unnamed(std::size_t column) const { return unnamed_[column]; }

  /// After a `pass` over a batch, counted from 1, that met a fault or misfits. Refuses what cannot be mended.
  void mend(const Body& body, std::size_t pass);
  /// Limits the batch to these rows, and forgets what the others taught.
  void keep_only(std::size_t rows);
  /// A batch of these rows has been handed out, and no mending may change its meaning.
  void settle(std::size_t rows);

  void state_guesses(ReadingNotes& notes) const;

 private:
  std::span<const SampleRow> data_rows() const;
  TextPosition take_sample();
  void make_plan(TextPosition top);
  void pass_over_units();
  std::vector<std::string> header_cells() const;
  void name_columns();
  void make_distinct(std::vector<std::string>& names);
  bool is_number_or_missing(const std::string& cell) const;
  MarksGuess weigh_marks() const;
  void choose_marks_and_roles();
  void choose_pixels();
  void mend_quotes(const TextFault& fault);
  void mend_marks(const Body& body);
  void mend_role(const Misfit& misfit);

  InputStream& input_;
  ReadOptions options_;
  const FirstColumns* first_;
  Sample sample_;
  TableStart start_;
  BodyPlan plan_;
  FirstRow first_row_ = FirstRow::data;
  std::size_t first_row_line_ = 0;
  MarksGuess marks_;
  std::vector<bool> unnamed_;
  std::string renamed_;
  std::vector<std::string> late_cells_;  // numbers from below the sample that the marks did not fit
  std::size_t settled_rows_ = 0;
  std::vector<ColumnRole> settled_roles_;
};

}  // namespace spinet
