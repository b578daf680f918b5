#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "spinet/matrix.h"

namespace spinet {

/// The bytes of a PNG file that shows each row of `images` as a tile, black at 0 and white at 1; NaN is grey.
/// `shape` is {height, width}, or {height, width, channels} with 1 to 4 channels. `columns` tiles stand side by side;
/// 0 makes the sheet about square. Small tiles are enlarged, but a single image keeps its size.
std::string png_sheet(MatrixView<const float> images, std::span<const std::size_t> shape, std::size_t columns = 0);

}  // namespace spinet
