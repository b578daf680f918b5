#include "spinet/image_sheet.h"

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/errors.h"
#include "core/matrix.h"

namespace spinet {
namespace {

constexpr size_t kLeastTileSide = 48;
constexpr size_t kTileGap = 2;
constexpr std::uint8_t kGapShade = 96;
constexpr size_t kMostSheetBytes = size_t{1} << 30;

std::uint8_t shade_of(float value) {
  return static_cast<std::uint8_t>(std::lrint(255 * (std::isnan(value) ? 0.5F : std::clamp(value, 0.0F, 1.0F))));
}

std::string encode_png(const Matrix<std::uint8_t>& pixels, size_t channels) {
  constexpr std::array<png_uint_32, 4> kFormats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(pixels.cols() / channels),
                  .height = static_cast<png_uint_32>(pixels.rows()),
                  .format = kFormats[channels - 1]};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.row(0), 0, nullptr) == 0) {
    throw Error(fmt::format("cannot make the PNG sheet: {}", static_cast<const char*>(image.message)));
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace

std::string png_sheet(MatrixView<const float> images, std::span<const size_t> shape, size_t columns) {
  const size_t channels = shape.size() == 3 ? shape[2] : 1;
  const size_t cells = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies<>());
  if (shape.size() < 2 || shape.size() > 3 || channels > 4 || cells == 0 || cells != images.cols) {
    refuse("a PNG sheet needs images with a height and a width, and these rows of {} values have none; write CSV",
           images.cols);
  }
  if (images.rows == 0) refuse("a PNG sheet needs at least one image");
  if (columns == 0) columns = static_cast<size_t>(std::ceil(std::sqrt(images.rows)));
  const size_t zoom = images.rows == 1 ? 1 : ceil_div(kLeastTileSide, std::max(shape[0], shape[1]));
  const size_t tile_height = shape[0] * zoom + kTileGap;
  const size_t tile_width = shape[1] * zoom + kTileGap;
  const size_t height = ceil_div(images.rows, columns) * tile_height - kTileGap;
  const size_t width = columns * tile_width - kTileGap;
  if (width * channels > kMostSheetBytes / height) {
    refuse("a sheet of {} x {} pixels is too large; draw fewer images, or write CSV", width, height);
  }

  Matrix<std::uint8_t> pixels(height, width * channels);
  std::fill_n(pixels.row(0), height * pixels.cols(), kGapShade);
  for (size_t i = 0; i < images.rows; ++i) {
    for (size_t y = 0; y < shape[0] * zoom; ++y) {
      const float* from = images.row(i) + y / zoom * shape[1] * channels;
      std::uint8_t* to = pixels.row(i / columns * tile_height + y) + i % columns * tile_width * channels;
      for (size_t x = 0; x < shape[1] * zoom; ++x) {
        to = std::transform(from + x / zoom * channels, from + (x / zoom + 1) * channels, to, shade_of);
      }
    }
  }
  return encode_png(pixels, channels);
}

}  // namespace spinet
