#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

namespace spinet {

/// A row-major matrix that someone else owns.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::size_t stride = cols;  ///< Elements from one row's start to the next.

  T* row(std::size_t r) const { return data + r * stride; }
  std::span<T> operator[](std::size_t r) const { return {row(r), cols}; }
  T& operator()(std::size_t r, std::size_t c) const { return row(r)[c]; }

  MatrixView slice_rows(std::size_t first, std::size_t count) const { return {row(first), count, cols, stride}; }
  MatrixView slice_cols(std::size_t first, std::size_t count) const { return {data + first, rows, count, stride}; }

  operator MatrixView<const T>() const { return {data, rows, cols, stride}; }
};

/// A matrix in compressed sparse rows that someone else owns.
struct SparseView {
  const std::uint64_t* offsets = nullptr;  ///< Row r holds the entries from offsets[r] up to offsets[r + 1].
  const std::uint32_t* indices = nullptr;
  const float* values = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;

  SparseView slice_rows(std::size_t first, std::size_t count) const {
    return {offsets + first, indices, values, count, cols};
  }
};

}  // namespace spinet
