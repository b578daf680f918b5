#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "spinet/ranks.h"

namespace spinet {

/// How a model meets its training rows. Those that do not fit in memory come a window at a time, and ranks have their
/// own. Every window is a fair share of all rows, and every rank has as many.
struct Feed {
  std::size_t windows = 1;
  std::size_t window_rows = 0;  ///< About, and the same figure on every rank.
  /// Replaces the training rows that the model sees. Empty where they are all in memory.
  std::function<void(std::size_t epoch, std::size_t window)> load;
  Ranks* ranks = nullptr;

  std::size_t rank_count() const { return ranks == nullptr ? 1 : ranks->count(); }

  /// Calls `visit` with each window loaded.
  void for_each_window(const std::function<void()>& visit) const;

  // Over the ranks. Each of them must make the call, and all get the same answer.
  double sum(double value) const;
  double mean(double value) const { return sum(value) / static_cast<double>(rank_count()); }
  double largest(double value) const;
  bool any(bool value) const { return sum(value ? 1 : 0) > 0; }
  /// Returns the bytes that it has averaged.
  std::size_t average(std::span<const std::span<float>> weights) const;
};

}  // namespace spinet
