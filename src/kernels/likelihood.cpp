#include "kernels/likelihood.h"

#include <algorithm>

#include "core/features.h"
#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/likelihood.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Wide = hn::Vec<Doubles>;
constexpr Doubles kDoubles;
constexpr size_t kWide = hn::MaxLanes(kDoubles);

HWY_INLINE Wide load_wide(const double* from) { return hn::LoadU(kDoubles, from); }
HWY_INLINE Wide load_wide(const float* from) {
  return hn::PromoteTo(kDoubles, hn::LoadU(hn::Rebind<float, Doubles>(), from));
}
HWY_INLINE Wide load_wide(const std::uint8_t* from) {
  const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, Doubles>(), from);
  return hn::PromoteTo(kDoubles, hn::PromoteTo(hn::Rebind<std::int32_t, Doubles>(), bytes));
}
HWY_INLINE void store_wide(Wide x, double* to) { hn::StoreU(x, kDoubles, to); }
HWY_INLINE double total(Wide x) { return hn::GetLane(hn::SumOfLanes(kDoubles, x)); }
HWY_INLINE auto is_finite(Wide x) { return hn::Eq(hn::Sub(x, x), hn::Zero(kDoubles)); }

/// x - x is all zero bits unless x is NaN or infinite. A negative zero passes for negative, which only costs a look.
struct FlawFinder {
  Wide not_finite;
  Wide signs;

  HWY_INLINE FlawFinder() : not_finite(hn::Zero(kDoubles)), signs(hn::Zero(kDoubles)) {}

  HWY_INLINE void add(Wide x) {
    not_finite = hn::Or(not_finite, hn::Sub(x, x));
    signs = hn::Or(signs, x);
  }

  HWY_INLINE TileFlaws flaws() const {
    const hn::RebindToSigned<Doubles> integers;
    return {.missing = !hn::AllTrue(kDoubles, is_finite(not_finite)),
            .negative = !hn::AllFalse(integers, hn::Lt(hn::BitCast(integers, signs), hn::Zero(integers)))};
  }
};

template <class T>
TileFlaws widen_rows(MatrixView<const T> in, RowList rows, MatrixView<double> out) {
  // The processor's own fetching stops while a tile is worked on, and at each page.
  constexpr size_t kBytesAhead = 4096;
  FlawFinder finder;
  for (size_t r = 0; r < rows.size(); ++r) {
    const T* from = in.row(rows[r]);
    double* to = out.row(r);
    const auto copy = [&](size_t c) HWY_ATTR {
      const Wide x = load_wide(from + c);
      if constexpr (std::is_floating_point_v<T>) finder.add(x);
      store_wide(x, to + c);
    };
    if (in.cols < kWide) {
      for (size_t c = 0; c < in.cols; ++c) finder.add(hn::Set(kDoubles, to[c] = from[c]));
      continue;
    }
    const size_t last = in.cols - kWide;  // the last vector overlaps the one before
    for (size_t c = 0; c < last; c += kWide) {
      __builtin_prefetch(reinterpret_cast<const char*>(from + c) + kBytesAhead);
      copy(c);
    }
    copy(last);
  }
  return finder.flaws();
}

struct DotProduct {
  // 4 x 3 sums, 3 rows of the table and a value fill 16 registers.
  static constexpr size_t kClasses = 3;
  static constexpr double kSign = 1;
  static HWY_INLINE Wide add(Wide x, const double* table, const double* /*unused*/, Wide sum) {
    return hn::MulAdd(x, load_wide(table), sum);
  }
};

template <bool kHasMissing>
struct SquaredDistance {
  static constexpr size_t kClasses = 2;
  static constexpr double kSign = -1;
  static HWY_INLINE Wide add(Wide x, const double* scale, const double* shift, Wide sum) {
    Wide z = hn::MulAdd(x, load_wide(scale), load_wide(shift));
    if constexpr (kHasMissing) z = hn::IfThenElseZero(is_finite(x), z);
    return hn::MulAdd(z, z, sum);
  }
};

/// Scores classes from `first` on, kClasses at a time, and the remaining ones with narrower tiles.
template <class Term, size_t kClasses = Term::kClasses>
void score_classes(size_t first, MatrixView<const double> tile, MatrixView<const double> table, const double* second,
                   MatrixView<double> scores) {
  for (; first + kClasses <= table.rows; first += kClasses) {
    for (size_t row = 0; row < tile.rows; row += kScoredRows) {
      Wide sums[kScoredRows][kClasses];
      SPINET_UNROLL for (auto& of_row : sums) SPINET_UNROLL for (Wide& sum : of_row) sum = hn::Zero(kDoubles);
      for (size_t c = 0; c < tile.cols; c += kWide) {
        SPINET_UNROLL for (size_t r = 0; r < kScoredRows; ++r) {
          const Wide x = load_wide(tile.row(row + r) + c);
          SPINET_UNROLL for (size_t k = 0; k < kClasses; ++k) {
            const size_t at = (first + k) * table.stride + c;
            sums[r][k] = Term::add(x, table.data + at, second + at, sums[r][k]);
          }
        }
      }
      SPINET_UNROLL for (size_t r = 0; r < kScoredRows; ++r) {
        if (row + r >= tile.rows) break;
        SPINET_UNROLL for (size_t k = 0; k < kClasses; ++k) scores(row + r, first + k) +=
            Term::kSign * total(sums[r][k]);
      }
    }
  }
  if constexpr (kClasses > 1) score_classes<Term, kClasses - 1>(first, tile, table, second, scores);
}

template <size_t kVectors>
void look_up_classes(size_t first, const SparseView& in, RowList rows, MatrixView<const double> table,
                     MatrixView<double> scores) {
  for (; first + (kVectors - 1) * kWide < table.cols; first += kVectors * kWide) {
    for (size_t r = 0; r < rows.size(); ++r) {
      double* out = scores.row(r) + first;
      Wide sums[kVectors];
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = load_wide(out + v * kWide);
      for (size_t entry = in.offsets[rows[r]], end = in.offsets[rows[r] + 1]; entry < end; ++entry) {
        const Wide x = hn::Set(kDoubles, in.values[entry]);
        const double* weights = table.row(in.indices[entry]) + first;
        SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          sums[v] = hn::MulAdd(x, load_wide(weights + v * kWide), sums[v]);
        }
      }
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) store_wide(sums[v], out + v * kWide);
    }
  }
  if constexpr (kVectors > 1) look_up_classes<kVectors - 1>(first, in, rows, table, scores);
}

}  // namespace

TileFlaws widen_floats(MatrixView<const float> in, RowList rows, MatrixView<double> out) {
  return widen_rows(in, rows, out);
}
TileFlaws widen_bytes(MatrixView<const std::uint8_t> in, RowList rows, MatrixView<double> out) {
  return widen_rows(in, rows, out);
}

TileFlaws inspect_on_target(MatrixView<const double> tile) {
  FlawFinder finder;
  for (size_t i = 0; i < tile.rows * tile.stride; i += kWide) finder.add(load_wide(tile.data + i));
  return finder.flaws();
}

void binarize_on_target(MatrixView<double> tile, double threshold) {
  for (size_t r = 0; r < tile.rows; ++r) {
    double* row = tile.row(r);
    for (size_t c = 0; c < tile.cols; c += kWide) {
      const auto is_on = hn::Gt(load_wide(row + c), hn::Set(kDoubles, threshold));
      store_wide(hn::IfThenElseZero(is_on, hn::Set(kDoubles, 1)), row + c);
    }
    if (threshold < 0) std::fill(row + tile.cols, row + tile.stride, 0);
  }
}

void add_to_classes_on_target(MatrixView<const double> tile, TileLabels labels, MatrixView<double> sums) {
  for (size_t r = 0; r < tile.rows; ++r) {
    const Wide weight = hn::Set(kDoubles, labels.weights[r]);
    const double* from = tile.row(r);
    double* to = sums.row(labels.classes[r]);
    for (size_t c = 0; c < tile.cols; c += kWide) {
      store_wide(hn::MulAdd(weight, load_wide(from + c), load_wide(to + c)), to + c);
    }
  }
}

void add_moments_on_target(MatrixView<const double> tile, TileLabels labels, ShiftedMoments moments) {
  for (size_t r = 0; r < tile.rows; ++r) {
    const Wide row_weight = hn::Set(kDoubles, labels.weights[r]);
    const double* from = tile.row(r);
    const size_t start = labels.classes[r] * moments.weights.stride;
    for (size_t c = 0, at = start; c < tile.cols; c += kWide, at += kWide) {
      const Wide x = load_wide(from + c);
      const auto present = is_finite(x);
      const Wide before = load_wide(moments.weights.data + at);
      Wide origin = load_wide(moments.origins.data + at);
      if (const auto first = hn::And(present, hn::Eq(before, hn::Zero(kDoubles))); !hn::AllFalse(kDoubles, first)) {
        origin = hn::IfThenElse(first, x, origin);
        store_wide(origin, moments.origins.data + at);
      }
      const Wide d = hn::IfThenElseZero(present, hn::Sub(x, origin));
      const Wide weighted = hn::Mul(row_weight, d);
      store_wide(hn::Add(before, hn::IfThenElseZero(present, row_weight)), moments.weights.data + at);
      store_wide(hn::Add(weighted, load_wide(moments.sums.data + at)), moments.sums.data + at);
      store_wide(hn::MulAdd(weighted, d, load_wide(moments.squares.data + at)), moments.squares.data + at);
    }
  }
}

void add_products_on_target(MatrixView<const double> tile, MatrixView<const double> table, MatrixView<double> scores) {
  score_classes<DotProduct>(0, tile, table, table.data, scores);
}

void subtract_squares_on_target(MatrixView<const double> tile, bool has_missing, MatrixView<const double> scales,
                                MatrixView<const double> shifts, MatrixView<double> scores) {
  if (has_missing) return score_classes<SquaredDistance<true>>(0, tile, scales, shifts.data, scores);
  score_classes<SquaredDistance<false>>(0, tile, scales, shifts.data, scores);
}

void add_looked_up_on_target(const SparseView& in, RowList rows, MatrixView<const double> table,
                             MatrixView<double> scores) {
  look_up_classes<4>(0, in, rows, table, scores);
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(widen_floats);
HWY_EXPORT(widen_bytes);
HWY_EXPORT(inspect_on_target);
HWY_EXPORT(binarize_on_target);
HWY_EXPORT(add_to_classes_on_target);
HWY_EXPORT(add_moments_on_target);
HWY_EXPORT(add_products_on_target);
HWY_EXPORT(subtract_squares_on_target);
HWY_EXPORT(add_looked_up_on_target);

TileFlaws widen(MatrixView<const float> in, std::span<const std::uint32_t> rows, MatrixView<double> out) {
  return HWY_DYNAMIC_DISPATCH(widen_floats)(in, rows, out);
}

TileFlaws widen(MatrixView<const std::uint8_t> in, std::span<const std::uint32_t> rows, MatrixView<double> out) {
  return HWY_DYNAMIC_DISPATCH(widen_bytes)(in, rows, out);
}

TileFlaws inspect(MatrixView<const double> tile) { return HWY_DYNAMIC_DISPATCH(inspect_on_target)(tile); }

void binarize(MatrixView<double> tile, double threshold) { HWY_DYNAMIC_DISPATCH(binarize_on_target)(tile, threshold); }

void add_to_classes(MatrixView<const double> tile, TileLabels labels, MatrixView<double> sums) {
  HWY_DYNAMIC_DISPATCH(add_to_classes_on_target)(tile, labels, sums);
}

void add_moments(MatrixView<const double> tile, TileLabels labels, const ShiftedMoments& moments) {
  HWY_DYNAMIC_DISPATCH(add_moments_on_target)(tile, labels, moments);
}

void add_products(MatrixView<const double> tile, MatrixView<const double> table, MatrixView<double> scores) {
  HWY_DYNAMIC_DISPATCH(add_products_on_target)(tile, table, scores);
}

void subtract_squares(MatrixView<const double> tile, bool has_missing, MatrixView<const double> scales,
                      MatrixView<const double> shifts, MatrixView<double> scores) {
  HWY_DYNAMIC_DISPATCH(subtract_squares_on_target)(tile, has_missing, scales, shifts, scores);
}

void add_looked_up(const SparseView& in, std::span<const std::uint32_t> rows, MatrixView<const double> table,
                   MatrixView<double> scores) {
  HWY_DYNAMIC_DISPATCH(add_looked_up_on_target)(in, rows, table, scores);
}

}  // namespace spinet::kernels
#endif
