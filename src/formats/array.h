#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "formats/input_stream.h"
#include "formats/table_source.h"

namespace spinet {

/// What the header of an IDX or .npy file says about the values that follow it.
struct ArrayHeader {
  FileFormat format = FileFormat::npy;
  char kind = 'u';        ///< As NumPy's: 'f', 'i', 'u', 'b' for booleans, 'U' and 'S' for text.
  std::size_t bytes = 1;  ///< Of one value.
  bool big_endian = false;
  bool column_major = false;
  std::vector<std::size_t> shape;  ///< Never empty.
};

bool looks_like_idx(std::string_view head);
ArrayHeader read_idx_header(InputStream& input);
ArrayHeader read_npy_header(InputStream& input);

/// Images, and wide matrices of bytes or floats, become a block; other arrays become columns named by position.
/// An array in Fortran's order is one batch.
std::unique_ptr<TableSource> open_array(InputStream& input, ArrayHeader header, const Reading& reading);

}  // namespace spinet
