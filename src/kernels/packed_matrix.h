#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/matrix.h"

namespace spinet::kernels {

/// Columns in a panel on the instruction set in use: as many as one tile of the product covers.
size_t panel_width();

/// The right-hand side of a product, kept in the order in which the product reads it: panels of columns, each
/// contiguous. Weights live in this form, so no step packs them. Rows and columns are padded with zeros.
/// The layout belongs to the instruction set in use when the matrix was made.
class PackedMatrix {
 public:
  PackedMatrix() = default;
  PackedMatrix(size_t rows, size_t cols)
      : rows_(rows), cols_(cols), panel_(panel_width()), values_(padded(rows) * padded(cols)) {}
  explicit PackedMatrix(MatrixView<const float> source) : PackedMatrix(source.rows, source.cols) {
    for_each_run([&](size_t r, size_t c, size_t count) { std::copy_n(&source(r, c), count, at(r, c)); });
  }

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  size_t panel() const { return panel_; }

  /// The stride of the panel that holds column `col`; the last one may be narrower than the others.
  size_t stride_at(size_t col) const { return std::min(panel_, padded(cols_) - panel_start(col)); }
  size_t offset(size_t row, size_t col) const {
    return panel_start(col) * padded(rows_) + row * stride_at(col) + (col - panel_start(col));
  }
  float* at(size_t row, size_t col) { return values_.data() + offset(row, col); }
  const float* at(size_t row, size_t col) const { return values_.data() + offset(row, col); }

  /// Every element, padding included, for work that treats them all alike.
  std::span<float> storage() { return values_; }
  std::span<const float> storage() const { return values_; }

  std::vector<float> row_major() const {
    std::vector<float> result(rows_ * cols_);
    for_each_run([&](size_t r, size_t c, size_t count) { std::copy_n(at(r, c), count, &result[r * cols_ + c]); });
    return result;
  }

 private:
  size_t panel_start(size_t col) const { return col & ~(panel_ - 1); }

  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (size_t r = 0; r < rows_; ++r) {
      for (size_t c = 0; c < cols_; c += panel_) visit(r, c, std::min(panel_, cols_ - c));
    }
  }

  size_t rows_ = 0;
  size_t cols_ = 0;
  size_t panel_ = kPadding;
  AlignedVector<float> values_;
};

}  // namespace spinet::kernels
