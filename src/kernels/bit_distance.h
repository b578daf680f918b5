#pragma once

#include <cstdint>

#include "core/matrix.h"

// Hamming distances between rows of bits, by population counts. They run on the calling thread.
namespace spinet::kernels {

/// Rows of 64-bit words.
using WordRows = MatrixView<const std::uint64_t>;

/// out(i, j) is the number of bits in which probe i differs from pattern j. Unless `known.data` is null, only the bits
/// that are set in its row i count. Many probes in one call share each trip to memory.
void count_differences(WordRows probes, WordRows known, WordRows patterns, MatrixView<std::uint32_t> out);

}  // namespace spinet::kernels
