#include "formats/bit_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "data/levels.h"
#include "formats/limits.h"

namespace spinet {
namespace {

/// Rec. 601 luma, over a white page where there is an alpha channel.
std::uint8_t brightness(const std::uint8_t* pixel, size_t channels) {
  const unsigned luma = channels < 3 ? pixel[0] : (77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) / 256;
  const unsigned alpha = channels % 2 == 0 ? pixel[channels - 1] : 255;
  return static_cast<std::uint8_t>((luma * alpha + 255 * (255 - alpha)) / 255);
}

/// Calls `visit(k, bytes)` for the k-th eight bytes; the last are padded with zeros.
template <class Visit>
void for_each_eight(std::span<const std::uint8_t> values, const Visit& visit) {
  const size_t whole = values.size() / 8;
  std::uint64_t bytes = 0;
  for (size_t k = 0; k < whole; ++k) {
    std::memcpy(&bytes, values.data() + 8 * k, 8);
    visit(k, bytes);
  }
  if (values.size() % 8 == 0) return;
  bytes = 0;
  std::memcpy(&bytes, values.data() + 8 * whole, values.size() % 8);
  visit(whole, bytes);
}

}  // namespace

BitRows::BitRows(std::vector<size_t> shape) : shape_(std::move(shape)) {
  if (shape_.size() == 3 && shape_[2] <= 4) {
    channels_ = shape_[2];
    shape_.pop_back();
  }
  for (const size_t extent : shape_) pixels_ *= extent;
}

Bits BitRows::add_row() {
  store_->on.resize(++rows_ * words_for(pixels_));
  return Bits(store_->on).last(words_for(pixels_));
}

void BitRows::extend_known() {
  std::vector<std::uint64_t>& known = store_->known;
  known.reserve(store_->on.capacity());
  while (known.size() < store_->on.size()) {
    known.resize(known.size() + words_for(pixels_), ~std::uint64_t{0});
    clear_spare_bits(known, pixels_);
  }
}

void BitRows::set_unknown(size_t pixel) {
  if (store_->known.size() < store_->on.size()) extend_known();
  for (auto* words : {&store_->on, &store_->known}) {
    Bits(*words).last(words_for(pixels_))[pixel / 64] &= ~(std::uint64_t{1} << pixel % 64);
  }
}

void BitRows::add_image(std::span<const std::uint8_t> values) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  if (channels_ > 1) {
    grey_.resize(pixels_);
    for (size_t i = 0; i < pixels_; ++i) grey_[i] = brightness(&values[i * channels_], channels_);
    values = grey_;
  }
  auto* out = reinterpret_cast<std::uint8_t*>(add_row().data());
  // The product gathers the lowest bits of eight bytes in the highest byte.
  const auto gather = [](std::uint64_t bits) { return static_cast<std::uint8_t>(bits * 0x0102040810204080 >> 56); };
  std::uint64_t any = 0;
  std::uint64_t grey = 0;
  for_each_eight(values, [&](size_t k, std::uint64_t bytes) {
    const std::uint64_t bright = bytes >> 7 & kLowBits;
    out[k] = gather(bright);
    any |= bytes;
    grey |= bytes ^ bright * 255;
  });
  if (grey == 0) return;
  if ((any & ~kLowBits) != 0) {
    ++thresholded_;
  } else {
    for_each_eight(values, [&](size_t k, std::uint64_t bytes) { out[k] = gather(bytes); });
  }
}

size_t BitRows::add_numbers(std::span<const float> values) {
  const Bits row = add_row();
  for (size_t first = 0; first < values.size(); first += 64) {
    const std::span<const float> some = values.subspan(first, std::min<size_t>(64, values.size() - first));
    // Until an off value has been met, each of them takes the slow way below.
    const float off = has_negative_ ? -1.0F : (has_zero_ ? 0.0F : 1.0F);
    std::uint64_t on = 0;
    std::uint64_t other = 0;
    for (size_t i = 0; i < some.size(); ++i) {
      on |= std::uint64_t{some[i] == 1} << i;
      other |= std::uint64_t{some[i] != off} << i;
    }
    row[first / 64] = on;
    for (other &= ~on; other != 0; other &= other - 1) {
      const size_t i = first + std::countr_zero(other);
      if (std::isnan(values[i])) {
        set_unknown(i);
      } else if (values[i] == 0 && !has_negative_) {
        has_zero_ = true;
      } else if (values[i] == -1 && !has_zero_) {
        has_negative_ = true;
      } else {
        return i;
      }
    }
  }
  return values.size();
}

size_t BitRows::add_floats(std::span<const float> values) {
  const auto is_grey = [](float x) { return x > 0 && x != 1; };
  if (channels_ == 1 && (shape_.size() < 2 || std::ranges::none_of(values, is_grey))) return add_numbers(values);
  const float scale = std::ranges::any_of(values, [](float x) { return x > 1; }) ? 1 : 255;
  shades_.resize(values.size());
  std::ranges::transform(values, shades_.begin(),
                         [&](float x) { return x > 0 ? std::min(255.0F, x * scale + 0.5F) : 0; });
  add_image(shades_);
  for (size_t i = 0; i < pixels_; ++i) {
    if (std::isnan(values[i * channels_])) set_unknown(i);
  }
  return values.size();
}

std::string BitRows::explain(double value) const {
  if (value == 0 || value == -1) {
    return fmt::format(
        "holds {:g}, but earlier pixels that are off hold {}. Use 0 and 1, or -1 and 1, throughout, and "
        "leave the cell of an unknown pixel empty",
        value, has_zero_ ? 0 : -1);
  }
  return fmt::format(
      "holds {:g}, but a pixel is 0 or 1, or -1 or 1. Name a column of labels with --target, and any "
      "other with --ignore; grey levels are thresholded in images, not in tables",
      value);
}

Block BitRows::finish(const std::string& source, const Run& run) && {
  if (thresholded_ > 0) {
    run.notice(fmt::format("{}: thresholded {} at half brightness; the brighter pixels are on", source,
                           counted(thresholded_, channels_ > 2 ? "colour image" : "grey image")));
  }
  const bool has_gaps = !store_->known.empty();
  if (has_gaps) extend_known();
  return {BitView{store_->on.data(), has_gaps ? store_->known.data() : nullptr, rows_, pixels_, has_negative_},
          shape_.size() > 1 ? shape_ : std::vector<size_t>(), store_};
}

Block shades_of(const Block& bits, std::uint8_t on) {
  const auto view = std::get<BitView>(bits.values);
  const size_t words = words_for(view.cols);
  const auto spread = [&]<class T>(T unknown) {
    check_memory(static_cast<double>(view.rows * view.cols * sizeof(T)), "the images");
    const auto shades = std::make_shared<Matrix<T>>(view.rows, view.cols);
    for (size_t r = 0; r < view.rows; ++r) {
      for (size_t i = 0; i < view.cols; ++i) {
        const bool is_known = view.known == nullptr || bit_at({view.known + r * words, words}, i);
        (*shades)(r, i) = !is_known ? unknown : (bit_at({view.on + r * words, words}, i) ? on : 255 - on);
      }
    }
    return Block{std::as_const(*shades).view(), bits.shape, shades};
  };
  return view.known != nullptr ? spread(NAN) : spread(std::uint8_t{0});
}

}  // namespace spinet
