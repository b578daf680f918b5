// The register tile of the matrix product, on which every dense kernel stands. Included once for each target.
#if defined(SPINET_KERNELS_PRODUCT_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SPINET_KERNELS_PRODUCT_INL_H_
#undef SPINET_KERNELS_PRODUCT_INL_H_
#else
#define SPINET_KERNELS_PRODUCT_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/matrix.h"
#include "kernels/dense.h"
#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

// A tile holds rows x vectors sums, one row of B and one broadcast element of A:
// 6 x 4 + 4 + 1 = 29 of 32 registers, or 6 x 2 + 2 + 1 = 15 of 16.
constexpr size_t kTileRows = 6;
constexpr size_t kTileVectors = (HWY_ARCH_X86 ? kLanes == 16 : kLanes == 4) ? 4 : 2;
constexpr size_t kPanel = std::max(kPadding, kTileVectors* kLanes);

/// What happens to a sum on its way from the registers to C.
enum class Finish {
  store,
  relu,
  gate,   // zero where `other` is not positive
  times,  // multiplied by `other`
  blend,  // C = keep * C + scale * sum
};

/// The rows of B that a tile's sums run over.
enum class Steps {
  all,
  picked,           // those that `b_rows` lists
  picked_fetching,  // the same, while prefetching along the four `ahead_rows`
};

/// C = finish(start + A B). Each sum runs over the depth in order, so it is the same in a tile of any shape.
struct Product {
  const float* a = nullptr;
  size_t a_row_step = 0;
  size_t a_depth_step = 1;  // swapping the two steps transposes A
  const float* b = nullptr;
  size_t b_stride = 0;
  size_t b_panel_step = 0;  // for a tile wider than a panel
  size_t depth = 0;
  const std::uint32_t* b_rows = nullptr;
  const float* start = nullptr;  // null is zero; a stride of 0 makes it a bias
  size_t start_stride = 0;
  float* c = nullptr;
  size_t c_stride = 0;
  Finish finish = Finish::store;
  const float* other = nullptr;  // laid out as C
  float keep = 0;
  float scale = 0;
  std::uintptr_t ahead = 0;  // what a later tile will need: prefetched a little with each step of the depth
  size_t ahead_step = 0;     // in bytes
  const std::uintptr_t* ahead_rows = nullptr;
};

#define SPINET_FOR_TILE(r, v) \
  SPINET_UNROLL for (size_t r = 0; (r) < kRows; ++(r)) SPINET_UNROLL for (size_t v = 0; (v) < kVectors; ++(v))

template <size_t kRows, size_t kVectors, Steps kSteps = Steps::all>
HWY_NOINLINE void multiply_tile(const Product& p, size_t row, size_t col) {
  Vector sums[kRows][kVectors];
  if (p.start == nullptr) {
    SPINET_FOR_TILE(r, v) sums[r][v] = zeros();
  } else {
    SPINET_FOR_TILE(r, v) sums[r][v] = load(p.start + (row + r) * p.start_stride + col + v * kLanes);
  }

  const float* a = p.a + row * p.a_row_step;
  const float* b = p.b + (p.depth > 0 ? col : 0);  // a B without rows is null
  std::uintptr_t ahead = p.ahead != 0 ? p.ahead : std::bit_cast<std::uintptr_t>(a);
  for (size_t k = p.depth; k > 0; --k, a += p.a_depth_step, b += p.b_stride, ahead += p.ahead_step) {
    if constexpr (kRows >= kTileRows - 1 && kVectors == kTileVectors)
      __builtin_prefetch(std::bit_cast<void*>(ahead), 0, 2);
    if constexpr (kSteps == Steps::picked_fetching) {
      __builtin_prefetch(std::bit_cast<void*>(p.ahead_rows[k % 4] + (p.depth - k) * p.ahead_step), 0, 2);
    }
    if constexpr (kSteps != Steps::all) b = p.b + col + p.b_rows[p.depth - k] * p.b_stride;
    Vector b_row[kVectors];
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      b_row[v] = load(b + v * kLanes / kPanel * p.b_panel_step + v * kLanes % kPanel);
    }
    SPINET_FOR_TILE(r, v) sums[r][v] = hn::MulAdd(splat(a[r * p.a_row_step]), b_row[v], sums[r][v]);
  }

  const size_t stride = p.c_stride;
  float* c = p.c + row * stride + col;
  const auto at = [stride](auto* tile, size_t r, size_t v) { return tile + r * stride + v * kLanes; };
  if (p.finish == Finish::store) {
    SPINET_FOR_TILE(r, v) store(sums[r][v], at(c, r, v));
  } else if (p.finish == Finish::relu) {
    SPINET_FOR_TILE(r, v) store(hn::Max(zeros(), sums[r][v]), at(c, r, v));
  } else if (p.finish == Finish::blend) {
    const Vector keep = splat(p.keep);
    const Vector scale = splat(p.scale);
    SPINET_FOR_TILE(r, v) store(hn::MulAdd(sums[r][v], scale, hn::Mul(load(at(c, r, v)), keep)), at(c, r, v));
  } else if (const float* other = p.other + row * stride + col; p.finish == Finish::gate) {
    SPINET_FOR_TILE(r, v) store(hn::IfThenElseZero(hn::Gt(load(at(other, r, v)), zeros()), sums[r][v]), at(c, r, v));
  } else {
    SPINET_FOR_TILE(r, v) store(hn::Mul(load(at(other, r, v)), sums[r][v]), at(c, r, v));
  }
}

#undef SPINET_FOR_TILE

/// A strip of `rows` <= kTileRows across a panel that is `width` columns wide.
template <size_t kRows = kTileRows, size_t kVectors = kTileVectors, Steps kSteps = Steps::all>
HWY_INLINE void multiply_strip(const Product& p, size_t row, size_t rows, size_t width) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return multiply_strip<kRows - 1, kVectors, kSteps>(p, row, rows, width);
  }
  if constexpr (kVectors * kLanes > kPadding) {
    if (width < kVectors * kLanes) return multiply_strip<kRows, kVectors - 1, kSteps>(p, row, rows, width);
  }
  for (size_t col = 0; col < width; col += kVectors * kLanes) multiply_tile<kRows, kVectors, kSteps>(p, row, col);
}

/// The height of the next strip. The last two share their rows evenly, since a short one cannot fill the pipelines.
constexpr size_t strip_height(size_t rows_left) {
  if (rows_left <= kTileRows) return rows_left;
  return rows_left < 2 * kTileRows ? (rows_left + 1) / 2 : kTileRows;
}

/// Transposes a square of kLanes. Each round rotates the bits of an element's index by one.
HWY_INLINE void transpose_lanes([[maybe_unused]] Vector (&rows)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
  SPINET_UNROLL for (size_t round = 1; round < kLanes; round *= 2) {
    Vector next[kLanes];
    SPINET_UNROLL for (size_t i = 0; i < kLanes / 2; ++i) {
      next[i] = hn::ConcatEven(kFloats, rows[2 * i + 1], rows[2 * i]);
      next[i + kLanes / 2] = hn::ConcatOdd(kFloats, rows[2 * i + 1], rows[2 * i]);
    }
    SPINET_UNROLL for (size_t i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
#endif
}

HWY_INLINE void transpose_square(const float* from, size_t from_stride, float* to, size_t to_stride) {
  Vector rows[kLanes];
  SPINET_UNROLL for (size_t i = 0; i < kLanes; ++i) rows[i] = load(from + i * from_stride);
  transpose_lanes(rows);
  SPINET_UNROLL for (size_t i = 0; i < kLanes; ++i) store(rows[i], to + i * to_stride);
}

inline void transpose_block(const PackedMatrix& weights, const WeightBlock& block, PackedMatrix& transposed) {
  const size_t width = weights.stride_at(block.first_col);
  for (size_t row = block.first_row; row < block.first_row + block.rows; row += kLanes) {
    const float* from = weights.at(row, block.first_col);
    float* to = transposed.at(block.first_col, row);
    const size_t to_stride = transposed.stride_at(row);
    for (size_t col = 0; col < width; col += kLanes)
      transpose_square(from + col, width, to + col * to_stride, to_stride);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
