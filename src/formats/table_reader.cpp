#include "spinet/table_reader.h"

#include <algorithm>

#include "core/errors.h"
#include "core/threads.h"
#include "data/cells.h"
#include "data/source_names.h"
#include "formats/column_order.h"
#include "formats/dictionary.h"
#include "formats/file_shares.h"
#include "formats/label_file.h"
#include "formats/readers.h"
#include "formats/table_file.h"

namespace spinet {
namespace {

// Values that differ only in how their accents are stored are one value. Free text is composed word by word, later.
void merge_composed_spellings(Column& column) {
  constexpr size_t kLongestValue = 100;
  if (column.levels.empty()) return;
  const auto composed = [](const std::string& level) {
    return level.size() <= kLongestValue ? composed_spelling(level) : std::nullopt;
  };
  std::atomic<bool> is_needed = false;
  parallel_blocks(column.levels.size(), kLevelsPerTask, [&](size_t first, size_t count) {
    const auto levels = std::span(column.levels).subspan(first, count);
    if (std::ranges::any_of(levels, [&](const std::string& level) { return composed(level).has_value(); }))
      is_needed = true;
  });
  if (!is_needed) return;
  Dictionary merged;
  std::vector<std::int32_t> codes;
  codes.reserve(column.levels.size());
  for (const std::string& level : column.levels) {
    const std::string spelling = composed(level).value_or(level);
    codes.push_back(merged.add(spelling, Dictionary::hash(spelling)));
  }
  for (std::int32_t& code : column.codes) code = code == Column::kEmpty ? code : codes[code];
  column.levels = std::move(merged.levels());
}

void check_input(const std::vector<std::filesystem::path>& paths, const ReadOptions& options,
                 const Batching& batching) {
  if (paths.empty()) refuse("name a file to read");
  if (options.rows == 0) refuse("--rows must be 1 or more");
  if (options.index_base > 1) refuse("--index-base must be 0 or 1, not {}", *options.index_base);
  if (batching.part >= batching.parts) refuse("there is no part {} among {}", batching.part, batching.parts);
  const auto piped = std::ranges::count(paths, std::filesystem::path("-"));
  if (piped > 1) refuse("only one file can come from standard input (-)");
  if (piped > 0 && options.labels == "-") refuse("the data and --labels cannot both come from standard input");
}

}  // namespace

class TableReader::Files {
 public:
  Files(std::vector<std::filesystem::path> paths, const ReadOptions& options, const Run& run, const Batching& batching)
      : paths_(std::move(paths)),
        batching_(batching),
        wanted_(options.rows.value_or(SIZE_MAX)),
        reading_{.options = options,
                 .run = run,
                 .batch_bytes = options.as_bits ? kWholeFile : std::max<size_t>(batching.bytes, 1),
                 .is_one_file = paths_.size() == 1 && batching.parts == 1} {
    check_input(paths_, options, batching);
    if (options.expected && !options.labels.empty()) std::erase(reading_.options.expected->layout.names, "label");
    reading_.finds_index_zero = [this] {
      ReadOptions all = reading_.options;
      if (all.rows) all.rows = wanted_;
      return holds_index_zero(paths_, all, reading_.run);
    };
    // --rows and --labels count rows from the first file on, so one reader must see them all.
    const bool counts_rows = options.rows || !options.labels.empty();
    if (!counts_rows || batching.part == 0)
      own_ = counts_rows ? share_of(paths_, 0, 1) : share_of(paths_, batching.part, batching.parts);
    is_shared_ = batching.parts > 1 && !counts_rows;
  }

  std::optional<Table> next() {
    std::optional<Table> batch;
    run_with_threads(reading_.run.threads, [&] {
      if (std::exchange(is_shared_, false)) learn_first_columns();
      batch = next_from_files();
      if (batch) complete(*batch);
      state_notes(batch);
    });
    return batch;
  }

  std::optional<double> fraction() const {
    double done = 0;
    double all = 0;
    for (size_t i = 0; i < own_.size(); ++i) {
      if (!own_[i].bytes) return std::nullopt;
      const auto bytes = static_cast<double>(*own_[i].bytes + 1);
      all += bytes;
      if (i < opened_) done += bytes * (i + 1 == opened_ && file_ ? file_->fraction(*own_[i].bytes) : 1);
    }
    return ended() ? 1 : std::max(done / all, static_cast<double>(rows_) / static_cast<double>(wanted_));
  }

  bool ended() const { return rows_ == wanted_ || (opened_ == own_.size() && (!file_ || file_->ended())); }

  std::string name() const {
    return name_files(paths_[0] == "-" ? "standard input" : paths_[0].string(), paths_.size());
  }

 private:
  // Every part starts from the same file, whichever it goes on to read. A pipe can be read only once.
  void learn_first_columns() {
    const Run run = std::exchange(reading_.run, {.stop = reading_.run.stop});
    std::vector<SharedFile> all = share_of(paths_, 0, 1);
    std::erase_if(all, [](const SharedFile& file) { return !file.bytes; });
    const bool has_pipes = all.size() < paths_.size();
    std::swap(own_, all);
    if (std::optional<Table> first = next_from_files()) order_.fit(*first, reading_.options);
    if (rows_ == 0 && !has_pipes) std::rethrow_exception(no_rows_);
    own_ = std::move(all);
    file_.reset();
    opened_ = rows_ = 0;
    reading_.notes = {};
    reading_.run = run;
  }

  std::optional<Table> next_from_files() {
    while (!ended()) {
      try {
        if (!file_ || file_->ended()) open_next_file();
        std::optional<Table> batch = file_->next();
        if (!batch) continue;
        rows_ += batch->rows();
        return batch;
      } catch (const NoRows&) {
        if (!no_rows_) no_rows_ = std::current_exception();
        file_.reset();
      }
    }
    return std::nullopt;
  }

  void open_next_file() {
    file_.reset();
    if (reading_.options.rows) reading_.options.rows = wanted_ - rows_;
    reading_.rows_before = rows_;
    order_.keep_text_columns(reading_.options);
    file_.emplace(own_[opened_++].path, reading_, batching_.live);
  }

  // The rows of all files, once that is known.
  std::optional<size_t> total_rows() const {
    if (opened_ < own_.size()) return std::nullopt;
    if (!file_) return rows_;
    const auto last = file_->total_rows();
    return last ? std::optional(reading_.rows_before + *last) : std::nullopt;
  }

  void complete(Table& table) {
    const ReadOptions& options = reading_.options;
    // A wide CSV file that was read as bits has named all its columns already.
    const bool is_named = !table.layout.names.empty();
    if (!reading_.is_one_file || !ended() || table.first_row > 0) order_.fit(table, options);
    for (size_t c = 0; !is_named && c < table.columns.size(); ++c) table.layout.names.push_back(table.columns[c].name);
    if (!options.labels.empty()) {
      if (std::ranges::count(table.columns, "label", &Column::name) > 0) {
        refuse("{} has labels of its own, in the column 'label'; leave out --labels", table.source);
      }
      if (!labels_) labels_.emplace(reading_, name(), total_rows(), batching_.live);
      table.columns.push_back(labels_->take(table.rows(), total_rows()));
      table.layout.names.emplace_back("label");
    }
    // A model finds its values under either spelling, so columns that are copied to its answers can stay as they are.
    if (!options.expected) std::ranges::for_each(table.columns, merge_composed_spellings);
    if (table.layout.missing.empty()) table.layout.missing = missing_marks(options);
    table.layout.header = table.has_header;
    table.layout.block_cols = table.block.cols();
    table.layout.block_shape = table.block.shape;
  }

  void state_notes(const std::optional<Table>& batch) {
    const bool is_whole_input = own_.size() == paths_.size();
    if (!batch && rows_ == 0 && is_whole_input) std::rethrow_exception(no_rows_);
    if (batch) reading_.notes.state(batch->source, ended() && reading_.is_one_file, reading_.run);
    if (!ended()) return;
    if (const auto total = total_rows(); labels_ && total) labels_->check_count(*total);
    if (!own_.empty()) reading_.notes.state(name(), true, reading_.run);
  }

  std::vector<std::filesystem::path> paths_;
  Batching batching_;
  size_t wanted_;
  Reading reading_;
  std::vector<SharedFile> own_;
  bool is_shared_ = false;  // until the first columns are learnt
  size_t opened_ = 0;
  size_t rows_ = 0;
  std::optional<TableFile> file_;
  std::optional<LabelFile> labels_;
  ColumnOrder order_;
  std::exception_ptr no_rows_;  // of the first file that has none
};

TableReader::TableReader(std::vector<std::filesystem::path> paths, const ReadOptions& options, const Run& run,
                         const Batching& batching)
    : files_(std::make_unique<Files>(std::move(paths), options, run, batching)) {}
TableReader::TableReader(TableReader&& other) noexcept = default;
TableReader::~TableReader() = default;

std::optional<Table> TableReader::next() { return files_->next(); }
std::optional<double> TableReader::fraction() const { return files_->fraction(); }
bool TableReader::ended() const { return files_->ended(); }
std::string TableReader::name() const { return files_->name(); }

Table read_table(const std::filesystem::path& path, const ReadOptions& options, const Run& run) {
  return TableReader({path}, options, run, {.bytes = kWholeFile}).next().value();
}

}  // namespace spinet
