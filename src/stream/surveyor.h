#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/features.h"
#include "data/schema.h"
#include "spinet/ranks.h"

namespace spinet {

/// Finds in all rows what a sample cannot tell: each number's range and spread, and how often each category and word
/// occurs.
class Surveyor {
 public:
  /// `draft` was inferred from `sample`, and says what each column is. Once the counted values take more than `memory`,
  /// the rarest are forgotten.
  Surveyor(const Schema& draft, const Table& sample, size_t memory);

  void add(const Table& batch, RowList rows);
  /// One for each column of the table. With ranks, each gets the survey of all their rows.
  std::vector<ColumnSurvey> finish(Ranks* ranks) &&;

 private:
  struct Tally {
    ColumnSurvey survey;
    bool word_pairs = false;
    std::unordered_map<std::string, size_t> counts;
    size_t bytes = 0;

    void add(const Table& batch, const Column& column, RowList rows);
    void add(const ColumnSurvey& other);
    void count(std::string_view value, size_t rows);
    void forget_rarest();
    ColumnSurvey take();
  };

  void keep_within_memory();

  std::vector<Tally> tallies_;
  size_t memory_;
};

}  // namespace spinet
