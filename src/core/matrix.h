#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spinet/matrix.h"

namespace spinet {

using std::size_t;

/// Floats in the widest vector. A padded row is a whole number of these, so kernels need no remainder loops.
inline constexpr size_t kPadding = 16;

constexpr size_t ceil_div(size_t n, size_t divisor) { return (n + divisor - 1) / divisor; }
constexpr size_t round_up(size_t n, size_t multiple) { return ceil_div(n, multiple) * multiple; }
constexpr size_t padded(size_t cols) { return round_up(cols, kPadding); }

/// Memory aligned to a cache line; large blocks ask for huge pages, which are faster to fault in and to address.
void* allocate_aligned(size_t bytes);
void free_aligned(void* memory) noexcept;

template <class T>
struct AlignedAllocator {
  using value_type = T;
  AlignedAllocator() = default;
  template <class U>
  AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, size_t /*count*/) noexcept { free_aligned(memory); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

/// A row-major matrix that starts as zeros.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(size_t rows, size_t cols) : Matrix(rows, cols, cols) {}
  Matrix(size_t rows, size_t cols, size_t stride) : values_(rows * stride), rows_(rows), cols_(cols), stride_(stride) {}

  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  T* row(size_t r) { return values_.data() + r * stride_; }
  const T* row(size_t r) const { return values_.data() + r * stride_; }
  T& operator()(size_t r, size_t c) { return row(r)[c]; }
  const T& operator()(size_t r, size_t c) const { return row(r)[c]; }
  MatrixView<T> view() { return {values_.data(), rows_, cols_, stride_}; }
  MatrixView<const T> view() const { return {values_.data(), rows_, cols_, stride_}; }
  /// Every element, padding included.
  std::span<T> storage() { return values_; }

 private:
  AlignedVector<T> values_;
  size_t rows_ = 0;
  size_t cols_ = 0;
  size_t stride_ = 0;
};

/// The stride of padded rows. It avoids multiples of 512 bytes, at which a column falls into few cache sets.
constexpr size_t padded_stride(size_t cols) { return padded(cols) + (padded(cols) % 128 == 0 ? kPadding : 0); }

/// A matrix whose rows kernels may read and write up to `padded(cols)`.
inline Matrix<float> padded_matrix(size_t rows, size_t cols) { return {rows, cols, padded_stride(cols)}; }

/// Compressed sparse rows, built one row after another.
struct SparseMatrix {
  size_t cols = 0;
  AlignedVector<std::uint64_t> offsets = {0};
  AlignedVector<std::uint32_t> indices;
  AlignedVector<float> values;

  void add(size_t col, float value) {
    indices.push_back(static_cast<std::uint32_t>(col));
    values.push_back(value);
  }
  void end_row() { offsets.push_back(indices.size()); }
  SparseView view() const { return {offsets.data(), indices.data(), values.data(), offsets.size() - 1, cols}; }
};

}  // namespace spinet
