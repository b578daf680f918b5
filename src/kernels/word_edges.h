#pragma once

#include <cstddef>
#include <cstdint>

namespace spinet::kernels {

struct WordEdges {
  std::size_t count = 0;
  bool is_ascii = true;
};

/// Puts the ASCII letters of `text` in lower case, and writes to `edges` where each word starts and ends. A word is a
/// run of letters, digits, underscores and bytes beyond ASCII. `size` is a multiple of 64, and `edges` has room for
/// `size` + 8.
WordEdges find_word_edges(char* text, std::size_t size, std::uint32_t* edges);

}  // namespace spinet::kernels
