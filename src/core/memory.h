#pragma once

#include <cstddef>

#include "spinet/run.h"

namespace spinet {

/// The least memory that any job on files works in. As in `--memory 32M`, a megabyte is a million bytes.
inline constexpr std::size_t kLeastMemory = 32'000'000;

/// The bytes that a job on files may take: `run.memory`, or else half of what is free to this process, and `least` if
/// that is more. Refuses a `run.memory` below `least`.
std::size_t memory_budget(const Run& run, std::size_t least = kLeastMemory);

/// The same for training, and how much of that a stream's buffers take.
inline constexpr std::size_t kLeastTrainingMemory = 64'000'000;
inline constexpr std::size_t kStreamMemory = 48'000'000;

/// Refuses to train a model that takes `bytes`, if those leave no room in a `run.memory` that is set.
void require_room_for_model(const Run& run, double bytes);

}  // namespace spinet
