#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "data/levels.h"
#include "data/source_names.h"
#include "data/target.h"

namespace spinet {

/// Reads the targets of one batch after another. `target` must outlive it.
class TargetBinder {
 public:
  /// `weight` names the column of weights, if there is one.
  explicit TargetBinder(const TargetSpec& target, std::string weight = {});

  /// As `spinet::bind`, but what concerns the whole input waits for `finish`: a batch may have no row to use.
  TargetValues bind(const Table& table);

  /// Refuses an input with no target, no known label or no weight at all; then gives the notices, with their totals.
  void finish(const Run& run) const;
  /// The notices alone, for one share of an input.
  void state(const Run& run) const;

 private:
  struct Respelling {
    std::string spelling;
    std::string place;
  };

  std::vector<std::int32_t> match_labels(const Table& table, const Column& text);
  void match_similar(const Table& table, const Column& text, std::vector<std::int32_t>& classes);
  void bind_classes(const Table& table, TargetValues& values);
  void bind_weights(const Table& table, TargetValues& values);

  const TargetSpec& target_;
  std::string weight_;
  SourceNames sources_;
  std::optional<ValueIndex> index_;
  NumberMarks marks_;  // that the index was built for
  bool labels_are_numbers_ = false;
  std::vector<bool> spelled_alike_;               // in the present file
  std::map<std::int32_t, Respelling> respelled_;  // likewise
  std::unordered_set<std::string> odd_labels_;    // those below, which are named once
  std::vector<std::string> respelling_notices_;
  std::vector<std::string> new_labels_;
  size_t rows_ = 0;
  size_t used_rows_ = 0;
  size_t unknown_rows_ = 0;
  bool has_weight_ = false;
};

}  // namespace spinet
