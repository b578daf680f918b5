#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/features.h"

namespace spinet {

/// The area under the ROC curve, each class against the rest: the chance that a row of the class outranks one of
/// another, ties counting half (Mann and Whitney). It keeps the scores while they fit, and histograms from then on.
class Ranking {
 public:
  struct Area {
    double value = 0;
    double doubt = 0;  ///< The most that it can be off by.
  };

  Ranking(size_t classes, size_t memory);

  /// Row `rows[i]` of the truth has the probabilities in row `rows[i] - first`.
  void add(MatrixView<const float> probabilities, size_t first, std::span<const std::int32_t> truth, RowList rows);

  /// The mean over `labels`, each of which must have rows, and not all. Of two classes only the second is scored.
  Area mean_area(std::span<const size_t> labels) const;

  bool is_exact() const { return counts_.empty(); }

 private:
  /// For each class in turn, an entry for each row: its score's bits, and below them whether it is of the class.
  using Entries = std::vector<std::uint32_t>;

  void count(const Entries& entries);
  Area exact_area(size_t scored) const;
  Area binned_area(size_t scored) const;

  size_t first_class_;
  size_t scored_;
  size_t most_rows_;
  int bin_shift_ = 0;
  size_t bins_ = 0;
  size_t rows_ = 0;
  std::vector<Entries> kept_;
  std::vector<std::uint64_t> counts_;  // class, bin, whether of the class
};

}  // namespace spinet
