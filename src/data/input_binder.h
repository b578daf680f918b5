#pragma once

#include <vector>

#include "data/schema.h"
#include "data/source_names.h"

namespace spinet {

/// Binds one batch after another to a schema, which must outlive it. Its indexes are built once.
class InputBinder {
 public:
  explicit InputBinder(const Schema& schema);
  ~InputBinder();

  /// As `spinet::bind`, but the notices wait for `finish`.
  Frame bind(const Table& table, WordCounts ready = {});

  /// Gives the notices, with the totals of all batches.
  void finish(const Run& run) const;

 private:
  class Input;

  const Schema& schema_;
  std::vector<Input> inputs_;
  SourceNames sources_;
  size_t rows_ = 0;
  size_t dropped_ = 0;  // sparse values past the model's columns
};

}  // namespace spinet
