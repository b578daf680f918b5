#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "spinet/run.h"

namespace spinet {

/// What there is to tell about an input: each guess once, however many batches and files make it, and counts in total.
class ReadingNotes {
 public:
  void guess(const std::string& text);
  void count_skipped(std::size_t repeated_headers, std::size_t empty_rows);
  /// Sparse values past a model's `last_index`.
  void count_ignored(std::size_t values, std::size_t last_index);

  /// Gives notice of the new guesses and, if the input `has_ended`, of the counts.
  void state(const std::string& source, bool has_ended, const Run& run);

 private:
  std::set<std::string> known_;
  std::string news_;
  std::size_t repeated_headers_ = 0;
  std::size_t empty_rows_ = 0;
  std::size_t ignored_ = 0;
  std::size_t last_index_ = 0;
};

}  // namespace spinet
