#pragma once

#include <cstddef>

#include "spinet/ranks.h"

// A process that runs alone has no `Ranks`, and counts as rank 0 of 1.
namespace spinet {

inline std::size_t count_among(const Ranks* ranks) { return ranks == nullptr ? 1 : ranks->count(); }
inline std::size_t index_among(const Ranks* ranks) { return ranks == nullptr ? 0 : ranks->index(); }

}  // namespace spinet
