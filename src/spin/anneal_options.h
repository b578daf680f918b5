#pragma once

#include "spinet/anneal.h"

namespace spinet::spin {

/// Throws InputError for a problem or options that `anneal` cannot work with.
void check_request(const Problem& problem, const AnnealOptions& options);

/// The schedule named, or the one that the number of temperatures implies.
Cooling cooling_of(const AnnealOptions& options);

/// Whether every sweep has one given temperature, so that the reads are samples.
bool has_fixed_temperature(const AnnealOptions& options);

/// The most reads whose results fit in memory.
std::size_t most_reads(const Problem& problem, const AnnealOptions& options);

}  // namespace spinet::spin
