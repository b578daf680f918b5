#pragma once

#include <cstdint>
#include <span>

#include "core/matrix.h"

// One state of a fully linked net with whole-number weights, so that its fields are exact however long it runs.
// The annealer's sweeps visit the units of many replicas in a fixed order; here each state has an order of its own.
namespace spinet::kernels {

/// Every row here is padded with zeros to a whole number of these: the units in one word of a state's bits.
inline constexpr size_t kUnitGroup = 64;

/// Row j is what turning unit j on adds to each field.
struct FieldSteps {
  MatrixView<const std::int16_t> rows;
  std::int32_t largest = 1;  ///< No entry is larger in size.
};

/// Adds the rows of `raised` to `fields`, and subtracts those of `lowered`.
void shift_fields(const FieldSteps& steps, std::span<const std::uint32_t> raised,
                  std::span<const std::uint32_t> lowered, std::int32_t* fields);

/// Sets the bit of each unit whose field opposes its state by more than `slack`, and clears the others.
void find_opposed(std::span<const std::int32_t> fields, const std::uint64_t* state, std::int32_t slack,
                  std::uint64_t* opposed);

/// Flips units one after another, until no field opposes its unit by more than `slack` or `limit` flips are made.
/// The most opposed go first: none flips with under three quarters of the greatest opposition that was last seen.
/// Returns the number of flips.
size_t descend(const FieldSteps& steps, std::int32_t slack, size_t limit, std::uint64_t* state, std::int32_t* fields);

}  // namespace spinet::kernels
