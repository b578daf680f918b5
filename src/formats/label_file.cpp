#include "formats/label_file.h"

#include <algorithm>

#include "core/errors.h"
#include "formats/dictionary.h"

namespace spinet {
namespace {

constexpr std::size_t kLeastLabelBytes = 1 << 20;  // the first batch is the evidence for a header

}  // namespace

// A text file with one line too many starts with a header, if that line is a word that never recurs.
LabelFile::LabelFile(const Reading& data, std::string data_name, std::optional<std::size_t> total, bool live)
    : reading_{.options = {.keep_text = {"1"},
                           .encoding = data.options.encoding,
                           .header = false,
                           .missing = missing_marks(data.options)},
               .run = {.stop = data.run.stop},
               .batch_bytes = std::max(data.batch_bytes, kLeastLabelBytes),
               .finds_index_zero = [] { return false; }},
      file_(data.options.labels, reading_, live),
      role_(label_role(data.options)),
      data_name_(std::move(data_name)) {
  load_batch();
  const std::vector<std::int32_t>& codes = batch_.codes;
  const auto lines = file_.total_rows();
  const bool has_header = may_have_header_ && !batch_.is_numeric() && codes[0] != Column::kEmpty &&
                          std::ranges::count(codes, codes[0]) == 1 && (!total || !lines || *lines == *total + 1);
  next_ = header_rows_ = has_header ? 1 : 0;
  if (total && lines && *lines - header_rows_ != *total) check_count(*total);
}

bool LabelFile::load_batch() {
  std::optional<Table> table = file_.next();
  if (!table) return false;
  if (table->columns.size() != 1 || table->block.cols() > 0)
    refuse("{}: expected one label for each row, in one column", table->source);
  name_ = table->source;
  may_have_header_ = table->layout.format == FileFormat::csv;
  batch_ = std::move(table->columns[0]);
  next_ = 0;
  return true;
}

Column LabelFile::take(std::size_t rows, std::optional<std::size_t> total) {
  Column column{.name = "label"};
  column.codes.reserve(rows);
  Dictionary labels;
  while (column.codes.size() < rows) {
    if (next_ == batch_.codes.size() && !load_batch()) {
      if (total) check_count(*total);
      refuse("{} has {} labels, but {} has more rows", name_, file_.rows() - header_rows_, data_name_);
    }
    const std::int32_t code = batch_.codes[next_++];
    const std::string_view label = code == Column::kEmpty ? std::string_view() : batch_.levels[code];
    column.codes.push_back(label.empty() ? Column::kEmpty : labels.add(label, Dictionary::hash(label)));
  }
  column.levels = std::move(labels.levels());
  apply_role_to_text(column, role_);
  return column;
}

void LabelFile::check_count(std::size_t total) {
  while (load_batch()) {
  }
  const std::size_t count = file_.rows() - header_rows_;
  if (count != total) refuse("{} has {} labels, but {} has {} rows", name_, count, data_name_, total);
}

}  // namespace spinet
