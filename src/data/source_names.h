#pragma once

#include <cstddef>
#include <string>

#include "data/levels.h"
#include "spinet/table.h"

namespace spinet {

/// For messages: "a.csv", or "a.csv and 3 more files".
inline std::string name_files(const std::string& first, std::size_t count) {
  return count < 2 ? first : first + " and " + counted(count - 1, "more file");
}

/// The files that batches have come from.
class SourceNames {
 public:
  void add(const Table& batch) {
    if (count_ == 0) first_ = batch.source;
    if (count_ == 0 || batch.source != last_) ++count_;
    last_ = batch.source;
  }
  std::size_t count() const { return count_; }
  std::string text() const { return name_files(first_, count_); }

 private:
  std::string first_ = "the input";
  std::string last_;
  std::size_t count_ = 0;
};

}  // namespace spinet
