#pragma once

#include <cstdint>
#include <vector>

#include "core/features.h"

namespace spinet {

/// At most `limit` of the rows, spread evenly but with no fixed step, which could beat against a pattern in the data.
inline std::vector<std::uint32_t> spread_sample(RowList rows, size_t limit) {
  if (rows.size() <= limit) return {rows.begin(), rows.end()};
  std::vector<std::uint32_t> sample(limit);
  for (size_t i = 0; i < limit; ++i) {
    const size_t first = i * rows.size() / limit;
    sample[i] = rows[first + (i * 0x9e3779b1 >> 8) % ((i + 1) * rows.size() / limit - first)];
  }
  return sample;
}

}  // namespace spinet
