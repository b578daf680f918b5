#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/sweep.h"
#include "spinet/problem.h"

// Sums over the replicas' states in double precision, for whatever is reported or must be exact.
namespace spinet::kernels {

using LaneValues = std::array<double, kLanes>;

/// Compressed rows: the field of row r is biases[r] plus the weights times the neighbours' spins, which are -1 or 1.
struct FieldRows {
  std::vector<size_t> offsets = {0};
  std::vector<std::uint32_t> neighbors;
  std::vector<double> weights;
  std::vector<double> biases;

  size_t size() const { return biases.size(); }
  size_t degree(size_t row) const { return offsets[row + 1] - offsets[row]; }
};

/// The sum of the terms in each lane.
LaneValues sum_terms(std::span<const Term> terms, ProblemKind kind, const std::int8_t* states);

/// The energy in each lane, where row r belongs to spin r and the rows are symmetric.
LaneValues sum_energies(const FieldRows& rows, const std::int8_t* states);

/// For each of the `chosen` rows, the size of its field, averaged over the lanes.
std::vector<double> mean_field_sizes(const FieldRows& rows, std::span<const std::uint32_t> chosen,
                                     const std::int8_t* states);

/// Turns spins[r] towards the field of row r, from the last row to the first. A field within rounding of 0 turns
/// nothing. Returns whether anything changed.
bool align_spins(const FieldRows& rows, std::span<const std::uint32_t> spins, std::int8_t* states);

}  // namespace spinet::kernels
