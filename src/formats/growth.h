#pragma once

#include <algorithm>
#include <cstddef>

#include "core/huge_pages.h"

namespace spinet {

/// Makes room for `needed` values in a vector that will likely grow to `growth` times that, so that it is seldom
/// copied. Room that is never written takes no memory.
template <class Vector>
void make_room(Vector& values, std::size_t needed, double growth) {
  if (needed <= values.capacity()) return;
  const auto likely = static_cast<std::size_t>(static_cast<double>(needed) * std::min(growth, 256.0));
  Vector larger;
  larger.reserve(std::max(growth > 1 ? likely + likely / 8 : needed, 2 * values.size()));
  prefer_huge_pages(larger.data(), likely * sizeof(values[0]));
  larger.assign(std::make_move_iterator(values.begin()), std::make_move_iterator(values.end()));
  values.swap(larger);
}

}  // namespace spinet
