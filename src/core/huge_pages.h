#pragma once

#include <cstddef>
#include <vector>

namespace spinet {

/// Asks for huge pages wherever whole ones fit in untouched memory.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// `count` zeros in a standard vector, as the public types have. Small pages cost more to fault in than to fill.
template <class T>
std::vector<T> large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
  prefer_huge_pages(values.data(), count * sizeof(T));
  values.resize(count);
  return values;
}

}  // namespace spinet
