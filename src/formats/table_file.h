#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "formats/input_stream.h"
#include "formats/table_source.h"

namespace spinet {

/// An open file or folder of any format that holds rows.
class TableFile {
 public:
  /// Recognises the format. `reading` must outlive this.
  TableFile(const std::filesystem::path& path, Reading& reading, bool live);

  /// The next rows, or nothing at the end.
  std::optional<Table> next();
  bool ended() const { return source_->ended(); }

  /// Handed out so far.
  std::size_t rows() const { return rows_; }
  /// In the whole file, once that is known.
  std::optional<std::size_t> total_rows() const;
  /// The share that has been read of a file of this size.
  double fraction(std::size_t bytes) const;

 private:
  Reading& reading_;
  std::optional<InputStream> input_;
  FileFormat format_ = FileFormat::png;
  std::unique_ptr<TableSource> source_;
  std::size_t rows_ = 0;
};

}  // namespace spinet
