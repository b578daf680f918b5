#pragma once

#include <optional>
#include <string>

#include "formats/roles.h"
#include "formats/table_file.h"

namespace spinet {

/// The file of --labels, read in step with the data. `total` is always the data's rows, where that is known.
class LabelFile {
 public:
  LabelFile(const Reading& data, std::string data_name, std::optional<std::size_t> total, bool live);

  /// The column "label" for the next rows.
  Column take(std::size_t rows, std::optional<std::size_t> total);

  /// Reads to the end, and refuses any other number of labels.
  void check_count(std::size_t total);

 private:
  bool load_batch();

  Reading reading_;
  TableFile file_;
  ColumnRole role_;
  std::string name_;
  std::string data_name_;
  Column batch_;
  std::size_t next_ = 0;  // in the batch
  std::size_t header_rows_ = 0;
  bool may_have_header_ = false;
};

}  // namespace spinet
