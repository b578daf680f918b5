#pragma once

#include <string>
#include <vector>

#include "spinet/ranks.h"
#include "spinet/table.h"

namespace spinet {

/// Finds the columns of codes, such as postcodes, that are text with leading zeros in one batch and plain numbers in
/// another. There "01234" has become 1234, which would count as another category.
class LostZeros {
 public:
  void add(const Table& batch);
  /// Their names. With ranks, each gets those of all.
  std::vector<std::string> finish(Ranks* ranks) &&;

 private:
  std::vector<std::string> names_;
  std::vector<char> signs_;  // for each column, the set of what it has shown
};

}  // namespace spinet
