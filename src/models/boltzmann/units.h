#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/matrix.h"
#include "kernels/state_table.h"
#include "train/examples.h"

namespace spinet::boltzmann {

/// A set of units, in this order. In a row of floats a discrete unit is 0 or 1, and NaN is an unknown value.
struct Units {
  size_t binary = 0;
  std::vector<size_t> groups;  ///< The sizes, 2 or more, of runs of units of which exactly one is on: categories.
  size_t gaussian = 0;

  size_t discrete() const;
  size_t size() const { return discrete() + gaussian; }
  /// Infinite with Gaussian units.
  double states() const;
  /// The discrete units, as the digits of a state's number.
  std::vector<kernels::Digit> digits() const;

  /// The units that are unknown in `row`, whose places are added to `places`.
  Units unknown_in(std::span<const float> row, std::vector<std::uint32_t>& places) const;

  /// Calls `visit(first, size)` for each group.
  template <class Visit>
  void for_each_group(const Visit& visit) const {
    for (size_t g = 0, first = binary; g < groups.size(); first += groups[g++]) visit(first, groups[g]);
  }
};

/// Writes the state with this number to the digits' units.
void write_state(std::span<const kernels::Digit> digits, size_t number, float* row);

/// Rows of visible units, kept small.
struct Samples {
  static constexpr std::uint8_t kUnknown = 2;

  Matrix<std::uint8_t> discrete;       ///< 0, 1 or kUnknown.
  Matrix<float> gaussian;              ///< Standardised.
  std::vector<std::uint8_t> has_gaps;  ///< For each row.

  size_t rows() const { return has_gaps.size(); }
  bool is_complete() const;
  void fetch(RowList rows, MatrixView<float> out) const;
  std::vector<float> fetch(size_t row) const;
  Samples select(RowList rows) const;

  /// For each unit, the mean of its known values, pulled towards the centre by one imagined row.
  std::vector<double> means(const Units& units) const;

  /// For each of `rows`, the first of them that is equal to it.
  std::vector<std::uint32_t> first_equals(RowList rows) const;
};

/// 0, 1, 2 and so on.
std::vector<std::uint32_t> all_rows(size_t count);

}  // namespace spinet::boltzmann
