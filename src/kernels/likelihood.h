#pragma once

#include <cstdint>
#include <span>

#include "core/matrix.h"

// The sums of naive Bayes, in double. They work on tiles: a few rows, widened to double and padded with zeros to a
// whole number of kTileLanes. Tables have a row for each class and are padded alike.
namespace spinet::kernels {

inline constexpr size_t kTileLanes = 8;
/// A tile that is scored must have room for a whole number of this many rows.
inline constexpr size_t kScoredRows = 4;

inline Matrix<double> padded_doubles(size_t rows, size_t cols) { return {rows, cols, round_up(cols, kTileLanes)}; }

/// What some values may hold besides finite numbers of 0 or more.
struct TileFlaws {
  bool missing = false;  ///< A value is not finite.
  bool negative = false;
};

/// Copies the listed rows to `out`, and starts to fetch those that follow them in memory.
TileFlaws widen(MatrixView<const float> in, std::span<const std::uint32_t> rows, MatrixView<double> out);
TileFlaws widen(MatrixView<const std::uint8_t> in, std::span<const std::uint32_t> rows, MatrixView<double> out);

/// The flaws of a whole tile.
TileFlaws inspect(MatrixView<const double> tile);

/// Replaces each value by 1 if it is above the threshold, or else by 0.
void binarize(MatrixView<double> tile, double threshold);

/// The class and the weight of each row of a tile.
struct TileLabels {
  const std::int32_t* classes = nullptr;
  const double* weights = nullptr;
};

/// sums[class] += weight * row.
void add_to_classes(MatrixView<const double> tile, TileLabels labels, MatrixView<double> sums);

/// Sums of w, w d and w d^2, where d is a value less the origin. The origin is the first value met, so that a large
/// mean costs no precision. Values that are not finite are passed over.
struct ShiftedMoments {
  MatrixView<double> weights;
  MatrixView<double> origins;
  MatrixView<double> sums;
  MatrixView<double> squares;
};

void add_moments(MatrixView<const double> tile, TileLabels labels, const ShiftedMoments& moments);

/// scores(r, k) += tile[r] . table[k]
void add_products(MatrixView<const double> tile, MatrixView<const double> table, MatrixView<double> scores);

/// scores(r, k) -= the sum of (tile[r] * scales[k] + shifts[k])^2. With `has_missing`, over the finite values.
void subtract_squares(MatrixView<const double> tile, bool has_missing, MatrixView<const double> scales,
                      MatrixView<const double> shifts, MatrixView<double> scores);

/// scores[r] += in[rows[r]] * table. Here the table has a row for each column of `in`, and no padding but kTileLanes
/// readable values after its end; the padding of `scores` receives garbage.
void add_looked_up(const SparseView& in, std::span<const std::uint32_t> rows, MatrixView<const double> table,
                   MatrixView<double> scores);

}  // namespace spinet::kernels
