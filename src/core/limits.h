#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace spinet {

/// Refuses an option that asks for more epochs, sweeps or the like than any job would live to finish.
void check_repeats(std::string_view option, std::optional<std::size_t> count);

/// Refuses `what` if it needs more bytes than this process may hold, before the system ends it without a word.
/// A double, so that products of sizes cannot overflow.
void require_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace spinet
