#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/function_ref.h"
#include "core/scratch_file.h"
#include "spinet/run.h"
#include "stream/sample.h"

namespace spinet {

/// Rows that do not fit in memory, or that are spread over ranks. Each rank's batches lie parsed in a scratch file, and
/// all ranks know the same fair sample.
class RowStream {
 public:
  /// Gives the name of a table's target column if that may hold classes, or else nothing.
  using FindLabels = FunctionRef<std::string(const Table&)>;

  explicit RowStream(std::uint64_t seed) : seed_(seed) {}

  void add(const Table& batch, FindLabels find_labels);
  /// After the last batch. `source` names the input in messages.
  void finish(const std::string& source, FindLabels find_labels, Ranks* ranks);

  /// Of all ranks.
  size_t rows() const { return rows_; }
  std::uint64_t fingerprint() const { return fingerprint_; }
  const TableSample& sample() const { return sample_; }
  /// The sample's target column, and a row for each label that the sample may have missed.
  const Table& labels() const { return labels_; }

  /// Visits this rank's batches, with `activity` as the progress.
  void for_each_batch(std::string_view activity, const Run& run, FunctionRef<void(const Table&)> visit) const;

 private:
  void note_labels(const Table& table);
  Table label_table(const Table& table) const;
  void merge_over(Ranks& ranks);

  std::string label_column_;
  std::uint64_t seed_;
  ScratchFile file_;
  std::vector<ScratchFile::Extent> batches_;
  size_t rows_ = 0;
  size_t block_cols_ = 0;
  std::uint64_t fingerprint_ = 0;
  RowSampler sampler_;
  std::unordered_set<std::string> known_labels_;
  TableBuilder label_rows_;
  TableSample sample_;
  Table labels_;
};

}  // namespace spinet
