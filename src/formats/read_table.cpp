#include <algorithm>

#include "core/errors.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/cells.h"
#include "formats/array.h"
#include "formats/dictionary.h"
#include "formats/readers.h"
#include "formats/roles.h"

namespace spinet {
namespace {

void refuse_foreign_format(std::string_view head, const std::string& name) {
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xD0\xCF\x11\xE0")) {
    refuse("{} is a spreadsheet or a zip archive, which is not read; save as CSV, or unpack it", name);
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    refuse("{}, line 1: this is UTF-16 text; give --encoding utf-16, or save as CSV in UTF-8", name);
  }
  if (head.starts_with("\xFD\x37zXZ") || head.starts_with("\x28\xB5\x2F\xFD") ||
      (head.starts_with("BZh") && head.find("1AY&SY") == 4)) {
    refuse("{} is packed with xz, zstd or bzip2, and only gzip is read; unpack it, or pipe it in as -", name);
  }
  if (head.starts_with("PAR1\x15")) refuse("{} is a Parquet file, which is not read; save as CSV", name);
  if (head.starts_with("\xFF\xD8\xFF")) refuse("{} is a JPEG image, which is not read; convert it to PNG", name);
}

FileFormat recognise_format(InputStream& input, const ReadOptions& options) {
  std::string_view head = input.peek(1 << 15);
  if (head.starts_with("\x93NUMPY")) return FileFormat::npy;
  if (head.starts_with("\x89PNG")) return FileFormat::png;
  if (looks_like_idx(head)) return FileFormat::idx;
  refuse_foreign_format(head, input.name());
  if (head.starts_with("\xEF\xBB\xBF")) head.remove_prefix(3);
  if (const auto start = head.find_first_not_of("[ \t\r\n");
      start != head.npos && head[start] == '{' && trim(head.substr(start + 1)).starts_with('"')) {
    refuse("{} looks like JSON, which is not read; save as CSV, or give --format csv if it is that", input.name());
  }
  if (looks_like_pbm(head)) return FileFormat::pbm;
  if (looks_like_grid(head)) return FileFormat::grid;
  if (looks_like_arff(head)) return FileFormat::arff;
  const bool trained_on_libsvm = options.expected && options.expected->layout.format == FileFormat::libsvm;
  return trained_on_libsvm || looks_like_libsvm(head) ? FileFormat::libsvm : FileFormat::csv;
}

struct FileRows {
  Table table;
  std::optional<size_t> total;  // in the whole file, where that is known
};

FileRows read_file(const std::filesystem::path& path, const ReadOptions& options, const Run& run) {
  FileRows file;
  FileFormat format = FileFormat::png;
  if (std::error_code unknown; !std::filesystem::is_directory(path, unknown)) {
    InputStream input(path, options.encoding);
    format = options.format ? *options.format : recognise_format(input, options);
    if (format == FileFormat::csv) file.table = read_csv(input, options, run);
    if (format == FileFormat::libsvm) file.table = read_libsvm(input, options, run);
    if (format == FileFormat::pbm) file.table = read_pbm(input, options, run);
    if (format == FileFormat::grid) file.table = read_grids(input, options, run);
    if (format == FileFormat::arff) file.table = read_arff(input, options, run);
    if (format == FileFormat::idx || format == FileFormat::npy) {
      const ArrayHeader header = format == FileFormat::idx ? read_idx_header(input) : read_npy_header(input);
      file = {read_array(input, header, options, run), header.shape[0]};
    }
  }
  if (format == FileFormat::png) file.table = read_images(path, options, run);
  if (!file.total && file.table.rows() != options.rows) file.total = file.table.rows();
  if (format != FileFormat::png) file.table.layout.format = format;  // a folder may turn out to hold PBM files
  return file;
}

// A text file with one line too many starts with a header, if that line is a word that never recurs.
Column read_labels(const FileRows& data, const ReadOptions& options, const Run& run) {
  Table file = read_file(options.labels, {.keep_text = {"1"}, .header = false}, {.stop = run.stop}).table;
  if (file.columns.size() != 1 || file.block.cols() > 0)
    refuse("{}: expected one label for each row, in one column", file.source);
  Column labels = std::move(file.columns[0]);
  const std::vector<std::int32_t>& codes = labels.codes;
  const bool has_header = file.layout.format == FileFormat::csv && !labels.is_numeric() && codes[0] != Column::kEmpty &&
                          std::ranges::count(codes, codes[0]) == 1 &&
                          codes.size() - 1 == data.total.value_or(codes.size() - 1);
  const size_t first = has_header ? 1 : 0;
  const size_t count = codes.size() - first;
  if (data.total ? count != *data.total : count < data.table.rows()) {
    refuse("{} has {} labels, but {} has {} rows", file.source, count, data.table.source,
           data.total.value_or(data.table.rows()));
  }
  std::vector<std::string> cells(data.table.rows());
  for (size_t r = 0; r < cells.size(); ++r) {
    if (codes[first + r] != Column::kEmpty) cells[r] = labels.levels[codes[first + r]];
  }
  Column column = text_column("label", cells);
  apply_role_to_text(column, label_role(options));
  return column;
}

// Values that differ only in how their accents are stored are one value. Free text is composed word by word, later.
void merge_composed_spellings(Column& column) {
  constexpr size_t kLongestValue = 100;
  const auto composed = [](const std::string& level) {
    return level.size() <= kLongestValue ? composed_spelling(level) : std::nullopt;
  };
  if (std::ranges::none_of(column.levels, [&](const std::string& level) { return composed(level).has_value(); }))
    return;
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

Table read_with_labels(const std::filesystem::path& path, const ReadOptions& options, const Run& run) {
  ReadOptions own = options;
  if (own.expected && !own.labels.empty()) std::erase(own.expected->layout.names, "label");
  FileRows data = read_file(path, own, run);
  Table& table = data.table;
  if (!options.labels.empty()) {
    if (std::ranges::count(table.columns, "label", &Column::name) > 0) {
      refuse("{} has labels of its own, in the column 'label'; leave out --labels", table.source);
    }
    table.columns.push_back(read_labels(data, options, run));
  }
  // A model finds its values under either spelling, so columns that are copied to its answers can stay as they are.
  if (!options.expected) std::ranges::for_each(table.columns, merge_composed_spellings);
  table.layout.header = table.has_header;
  // A wide CSV file that was read as bits has named all its columns already.
  const size_t named = table.layout.names.empty() ? 0 : table.columns.size() - (options.labels.empty() ? 0 : 1);
  for (const Column& column : std::span(table.columns).subspan(named)) table.layout.names.push_back(column.name);
  table.layout.block_cols = table.block.cols();
  table.layout.block_shape = table.block.shape;
  return std::move(table);
}

}  // namespace

Table read_table(const std::filesystem::path& path, const ReadOptions& options, const Run& run) {
  if (options.rows == 0) refuse("--rows must be 1 or more");
  if (options.index_base > 1) refuse("--index-base must be 0 or 1, not {}", *options.index_base);
  if (path == "-" && options.labels == "-") refuse("the data and --labels cannot both come from standard input");
  return with_threads(run.threads, [&] { return read_with_labels(path, options, run); });
}

}  // namespace spinet
