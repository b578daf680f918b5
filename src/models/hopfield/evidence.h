#pragma once

#include <string>
#include <vector>

#include "models/hopfield/patterns.h"

namespace spinet::hopfield {

/// What a probe itself says about where it came from, whatever the dynamics make of it. It is taken to be a stored
/// pattern, each as likely as any other, with pixels flipped at an unknown rate.
class Evidence {
 public:
  Evidence(Patterns patterns, std::span<const std::string> labels);

  /// Whether random pixels would seldom come this near to any stored pattern.
  bool beats_chance(size_t distance, size_t known) const;

  /// Whether the probe could be a damaged copy of this pattern, and not just a look-alike that was never stored.
  bool is_copy_of(size_t pattern, const Pattern& probe, std::span<const std::uint32_t> distances, size_t known) const;

  /// The `most` likeliest labels, each with its nearest pattern; only the plausible ones unless `all` is set.
  /// The labels' text is left to the caller.
  std::vector<Candidate> rank(std::span<const std::uint32_t> distances, size_t known, size_t most, bool all) const;

  bool same_label(size_t a, size_t b) const { return classes_[a] == classes_[b]; }

 private:
  double unevenness(size_t pattern, const Pattern& probe) const;

  Patterns patterns_;
  std::vector<size_t> classes_;  // for each pattern, the first one with its label
  std::vector<double> log_factorials_;
  std::vector<std::uint64_t> varying_;  // the pixels in which the patterns do not all agree
};

}  // namespace spinet::hopfield
