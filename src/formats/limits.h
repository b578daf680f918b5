#pragma once

#include <cstddef>
#include <string_view>

namespace spinet {

inline constexpr std::size_t kMaxTableRows = 2'000'000'000;
inline constexpr std::size_t kMaxTableColumns = 1'000'000;
inline constexpr std::size_t kMaxBlockColumns = 100'000'000;
inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;

/// A numeric target with more distinct values than this is taken to be no set of classes, and loses its spelling.
inline constexpr std::size_t kMaxSpelledLabels = 10'000;

/// Refuses data of more bytes than this process may hold. A double, so that products of sizes cannot overflow.
void check_memory(double bytes, std::string_view source);

}  // namespace spinet
