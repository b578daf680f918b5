#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spinet/read.h"

namespace spinet {

/// Gives the batches of an input the columns of the first one.
class ColumnOrder {
 public:
  /// Matches by name, and refuses a column that is lacking or extra. For a model, which says itself what it lacks,
  /// such columns are left out.
  void fit(Table& table, const ReadOptions& options);

  /// Has later files keep the spelling of the columns that have been text, and read a position as the first file's.
  void keep_text_columns(ReadOptions& options);

 private:
  struct Known {
    std::string name;
    bool is_text = false;
    bool is_kept = false;
  };

  void check_block(const Table& table) const;
  void arrange(Table& table, bool for_model) const;

  std::optional<std::string> source_;
  bool has_header_ = true;
  bool has_named_positions_ = false;
  std::vector<Known> columns_;
  Block block_;  // only its kind and sizes
};

}  // namespace spinet
