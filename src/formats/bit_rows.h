#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/bits.h"
#include "spinet/run.h"
#include "spinet/table.h"

namespace spinet {

/// Turns rows into bits one at a time, so that nobody has to hold their bytes.
class BitRows {
 public:
  /// `shape` is {pixels}, {height, width} or {height, width, channels}.
  explicit BitRows(std::vector<size_t> shape);

  size_t rows() const { return rows_; }
  size_t pixels() const { return pixels_; }
  void reserve(size_t rows) { store_->on.reserve(rows * words_for(pixels_)); }

  /// A row that is all off and all known, valid until the next.
  Bits add_row();
  /// In the last row.
  void set_unknown(size_t pixel);

  /// The brighter half of 0 to 255 is on. An image of 0 and 1 is taken as it is.
  void add_image(std::span<const std::uint8_t> values);

  /// 1 is on, 0 or -1 is off, and NaN is unknown. Returns the place of the first other value, or of an off value that
  /// is not the one used so far; else the size.
  size_t add_numbers(std::span<const float> values);
  /// The same, but an image with other values is grey: from 0 to 1 if none is larger, else from 0 to 255.
  size_t add_floats(std::span<const float> values);
  /// Why `add_numbers` did not take this value, with the remedy.
  std::string explain(double value) const;

  /// Says so in a notice if anything was thresholded.
  Block finish(const std::string& source, const Run& run) &&;

 private:
  struct Store {
    std::vector<std::uint64_t> on;
    std::vector<std::uint64_t> known;  // empty until a pixel is unknown
  };

  void extend_known();

  std::vector<size_t> shape_;
  size_t channels_ = 1;
  size_t pixels_ = 1;
  size_t rows_ = 0;
  size_t thresholded_ = 0;
  bool has_zero_ = false;
  bool has_negative_ = false;
  std::shared_ptr<Store> store_ = std::make_shared<Store>();
  std::vector<std::uint8_t> grey_;
  std::vector<std::uint8_t> shades_;
};

/// A block of bits for the models that take numbers: `on` is 0 or 255, off is the other, and unknown is NaN.
Block shades_of(const Block& bits, std::uint8_t on);

}  // namespace spinet
