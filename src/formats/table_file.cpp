#include "formats/table_file.h"

#include <algorithm>

#include "core/errors.h"
#include "core/text.h"
#include "formats/array.h"
#include "formats/csv/chunk.h"
#include "formats/readers.h"
#include "formats/text_lines.h"

namespace spinet {
namespace {

void refuse_foreign_format(std::string_view head, const std::string& name) {
  if (head.starts_with("PK\x03\x04") || head.starts_with("\xD0\xCF\x11\xE0")) {
    refuse("{} is a spreadsheet or a zip archive, which is not read; save as CSV, or unpack it", name);
  }
  if (head.find(R"({"__metadata__":{"spinet")") == 8) refuse("{} is a model, and data was expected here", name);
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

std::optional<FileFormat> binary_format(std::string_view head) {
  if (head.starts_with("\x93NUMPY")) return FileFormat::npy;
  if (head.starts_with("\x89PNG")) return FileFormat::png;
  return looks_like_idx(head) ? std::optional(FileFormat::idx) : std::nullopt;
}

// One option serves the data and its labels, of which only one may be text. A pipe cannot be looked at twice.
std::string encoding_of(const std::filesystem::path& path, const ReadOptions& options) {
  std::error_code unknown;
  if (options.encoding.empty() || !std::filesystem::is_regular_file(path, unknown)) return options.encoding;
  return binary_format(InputStream(path).peek(64)) ? "" : options.encoding;
}

FileFormat recognise_format(InputStream& input, const Reading& reading) {
  std::string_view head = input.peek(1 << 15);
  if (const auto format = binary_format(head)) return *format;
  refuse_foreign_format(head, input.name());
  head = without_byte_order_mark(head);
  if (const auto start = head.find_first_not_of("[ \t\r\n");
      start != head.npos && head[start] == '{' && trim(head.substr(start + 1)).starts_with('"')) {
    refuse("{} looks like JSON, which is not read; save as CSV, or give --format csv if it is that", input.name());
  }
  if (looks_like_pbm(head)) return FileFormat::pbm;
  if (looks_like_grid(head)) return FileFormat::grid;
  if (looks_like_arff(head)) return FileFormat::arff;
  const auto& expected = reading.options.expected;
  const bool follows_libsvm = (expected ? expected->layout.format : reading.first_format) == FileFormat::libsvm;
  return follows_libsvm || looks_like_libsvm(head) ? FileFormat::libsvm : FileFormat::csv;
}

// The other formats are checked as they are scanned. A file's own name is only copied, and may be any bytes.
void check_text(const Table& table, FileFormat format) {
  if (format == FileFormat::csv || format == FileFormat::libsvm || format == FileFormat::arff) return;
  for (const Column& column : table.columns) {
    if (column.name == "file") continue;
    for (const std::string& level : column.levels) {
      const size_t bad = find_invalid_text(level);
      if (bad == level.npos) continue;
      refuse("{}: the label or value that starts with '{:.40}' is not UTF-8 text; save or rename it as UTF-8",
             table.source, level.substr(0, bad));
    }
  }
}

// For the formats of small pictures, which are not cut up.
class SingleBatch : public TableSource {
 public:
  explicit SingleBatch(Table table) : table_(std::move(table)) {}

  Table next() override {
    ended_ = true;
    return std::move(table_);
  }
  bool ended() const override { return ended_; }

 private:
  Table table_;
  bool ended_ = false;
};

std::unique_ptr<TableSource> open_stream(InputStream& input, FileFormat format, Reading& reading) {
  if (format == FileFormat::csv) return open_csv(input, reading);
  if (format == FileFormat::libsvm) return open_libsvm(input, reading);
  if (format == FileFormat::arff) return open_arff(input, reading);
  if (format == FileFormat::idx) return open_array(input, read_idx_header(input), reading);
  if (format == FileFormat::npy) return open_array(input, read_npy_header(input), reading);
  const auto read = format == FileFormat::pbm ? read_pbm : read_grids;
  return std::make_unique<SingleBatch>(read(input, reading.options, reading.run));
}

}  // namespace

TableFile::TableFile(const std::filesystem::path& path, Reading& reading, bool live) : reading_(reading) {
  if (std::error_code unknown; !std::filesystem::is_directory(path, unknown)) {
    input_.emplace(path, encoding_of(path, reading.options), live);
    format_ = reading.options.format ? *reading.options.format : recognise_format(*input_, reading);
    if (!reading.is_one_file && input_->peek(1).empty()) throw NoRows(input_->name() + " is empty: it has no rows");
  }
  source_ = format_ == FileFormat::png ? open_images(path, reading) : open_stream(*input_, format_, reading);
}

std::optional<Table> TableFile::next() {
  while (!source_->ended()) {
    Table table = source_->next();
    if (table.rows() == 0) continue;
    check_text(table, format_);
    if (format_ != FileFormat::png) table.layout.format = format_;  // a folder may turn out to hold PBM files
    if (!reading_.first_format) reading_.first_format = format_;
    table.first_row = rows_;
    rows_ += table.rows();
    return table;
  }
  if (rows_ == 0) throw NoRows(input_->name() + " has no rows");
  return std::nullopt;
}

std::optional<std::size_t> TableFile::total_rows() const {
  if (const auto promised = source_->promised_rows(); promised && format_ != FileFormat::png) return promised;
  return ended() && rows_ != reading_.options.rows ? std::optional(rows_) : std::nullopt;
}

double TableFile::fraction(std::size_t bytes) const {
  const auto promised = source_->promised_rows();
  if (ended()) return 1;
  if (promised) return static_cast<double>(rows_) / static_cast<double>(*promised);
  return std::min(1.0, static_cast<double>(input_->bytes_consumed()) / static_cast<double>(bytes + 1));
}

}  // namespace spinet
