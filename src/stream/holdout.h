#pragma once

#include <vector>

#include "core/random.h"
#include "spinet/columns.h"
#include "stream/example_pages.h"

namespace spinet {

/// Tells from a row alone whether it is held out, as `make_splits` does from a whole table. Each row has a key: by
/// chance, by its group, or by its time. The parts are the lowest keys, cut where the sample says.
class Holdout {
 public:
  /// `count` parts, each about `share` of the rows. With `options.order_by` there is one.
  Holdout(const Table& sample, RowList rows, ColumnOptions options, size_t count, double share, std::uint64_t seed);

  size_t count() const { return cuts_.size(); }
  /// Of all rows, in all parts. Groups and equal times can make it more than was asked for.
  double share() const { return share_; }

  std::vector<Part> parts_of(const Table& batch, Random random);

 private:
  /// The first call settles the order of day and month.
  std::vector<double> keys_of(const Table& table, Random random);

  ColumnOptions options_;
  std::uint64_t seed_;
  std::vector<double> cuts_;  // each part's highest key
  double share_ = 0;
};

}  // namespace spinet
