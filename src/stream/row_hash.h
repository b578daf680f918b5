#pragma once

#include <cstdint>
#include <vector>

#include "spinet/table.h"

namespace spinet {

/// A hash of each row's values. A number hashes alike in a column of numbers and in one of text, and so does a gap.
std::vector<std::uint64_t> hash_rows(const Table& table, std::uint64_t seed);

/// The same for one of the table's columns.
std::vector<std::uint64_t> hash_cells(const Table& table, const Column& column, std::uint64_t seed);

/// Adds a sequence of hashes to a fingerprint.
std::uint64_t fingerprint_of(std::span<const std::uint64_t> hashes, std::uint64_t earlier = 0);

}  // namespace spinet
