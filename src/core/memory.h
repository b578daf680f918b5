#pragma once

#include <cstddef>

#include "spinet/run.h"

namespace spinet {

/// The least memory that any job on files works in. As in `--memory 32M`, a megabyte is a million bytes.
inline constexpr std::size_t kLeastMemory = 32'000'000;

/// The bytes that a job on files may take: `run.memory`, or else half of what is free to this process, and `least` if
/// that is more. Refuses a `run.memory` below `least`.
std::size_t memory_budget(const Run& run, std::size_t least = kLeastMemory);

}  // namespace spinet
