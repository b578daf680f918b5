#include "kernels/rows.h"

#include <algorithm>
#include <cmath>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kRowsAhead = 12;  // about as long to copy as memory takes to answer
constexpr size_t kEntryRowsAhead = 4;
constexpr size_t kCachedTable = size_t{1} << 19;  // floats
constexpr size_t kRowVectors = 8;                 // sums held in registers while a row's entries go by

HWY_INLINE void prefetch_bytes(const void* first, size_t size) {
  const auto* bytes = static_cast<const char*>(first);
  for (size_t i = 0; i < size; i += 64) __builtin_prefetch(bytes + i);
  if (size > 0) __builtin_prefetch(bytes + size - 1);
}

HWY_INLINE Vector scaled(const float* from, Vector scale, Vector shift) {
  const Vector x = load(from);
  return hn::IfThenElseZero(hn::IsFinite(x), hn::MulAdd(x, scale, shift));
}

HWY_INLINE Vector scaled(const std::uint8_t* from, Vector scale, Vector shift) {
  const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), from);
  return hn::MulAdd(hn::ConvertTo(kFloats, hn::PromoteTo(hn::RebindToSigned<Floats>(), bytes)), scale, shift);
}

template <class T>
void gather_from(MatrixView<const T> in, const Features& features, RowList rows, RowList upcoming,
                 MatrixView<float> out) {
  const float* scale = features.scale.data();
  const float* shift = features.shift.data();
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t ahead = i + std::min(kRowsAhead, rows.size());
    if (ahead < rows.size() + upcoming.size()) {
      prefetch_bytes(in.row(ahead < rows.size() ? rows[ahead] : upcoming[ahead - rows.size()]), in.cols * sizeof(T));
    }
    for (size_t c = 0; i + 1 < rows.size() && rows.size() > kRowsAhead && c < in.cols; c += kPadding) {
      prefetch_for_writing(out.row(i + 1) + c);
    }
    const T* from = in.row(rows[i]);
    float* to = out.row(i);
    if (features.scale.empty()) {
      std::copy_n(from, in.cols, to);
    } else if (in.cols < kLanes) {
      for (size_t c = 0; c < in.cols; ++c) to[c] = std::isfinite(from[c]) ? from[c] * scale[c] + shift[c] : 0;
    } else {
      const size_t last = in.cols - kLanes;  // the last vector overlaps the one before
      for (size_t c = 0; c < last; c += kLanes) store(scaled(from + c, load(scale + c), load(shift + c)), to + c);
      store(scaled(from + last, load(scale + last), load(shift + last)), to + last);
    }
  }
}

/// Starts to fetch the rows of a large table that a later row of inputs will need.
HWY_INLINE void prefetch_entries(const SparseView& in, RowList rows, size_t i, MatrixView<const float> table) {
  if (table.rows * table.stride <= kCachedTable || i + kEntryRowsAhead >= rows.size()) return;
  const size_t row = rows[i + kEntryRowsAhead];
  for (size_t entry = in.offsets[row]; entry < in.offsets[row + 1]; ++entry) {
    for (size_t c = 0; c < table.cols; c += kPadding) __builtin_prefetch(table.row(in.indices[entry]) + c);
  }
}

template <size_t kVectors = kRowVectors>
void look_up_from(size_t col, const SparseView& in, RowList rows, MatrixView<const float> table, const float* bias,
                  MatrixView<float> out) {
  for (; col + kVectors * kLanes <= padded(out.cols); col += kVectors * kLanes) {
    for (size_t i = 0; i < rows.size(); ++i) {
      prefetch_entries(in, rows, i, table.slice_cols(col, kVectors * kLanes));
      Vector sums[kVectors];
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = load(bias + col + v * kLanes);
      for (size_t entry = in.offsets[rows[i]], end = in.offsets[rows[i] + 1]; entry < end; ++entry) {
        const float* weights = table.row(in.indices[entry]) + col;
        const Vector x = splat(in.values[entry]);
        SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] =
            hn::MulAdd(x, load(weights + v * kLanes), sums[v]);
      }
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) store(sums[v], out.row(i) + col + v * kLanes);
    }
  }
  if constexpr (kVectors > 1) look_up_from<kVectors / 2>(col, in, rows, table, bias, out);
}

template <size_t kVectors = kRowVectors>
void scatter_from(size_t col, SparseView in, RowList rows, MatrixView<const float> deltas,
                  MatrixView<float> gradients) {
  for (; col + kVectors * kLanes <= padded(deltas.cols); col += kVectors * kLanes) {
    for (size_t i = 0; i < rows.size(); ++i) {
      prefetch_entries(in, rows, i, gradients.slice_cols(col, kVectors * kLanes));
      Vector delta[kVectors];
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) delta[v] = load(deltas.row(i) + col + v * kLanes);
      for (size_t entry = in.offsets[rows[i]], end = in.offsets[rows[i] + 1]; entry < end; ++entry) {
        float* sums = gradients.row(in.indices[entry]) + col;
        const Vector x = splat(in.values[entry]);
        SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) {
          store(hn::MulAdd(x, delta[v], load(sums + v * kLanes)), sums + v * kLanes);
        }
      }
    }
  }
  if constexpr (kVectors > 1) scatter_from<kVectors / 2>(col, in, rows, deltas, gradients);
}

template <size_t kVectors = kRowVectors>
void add_rows_from(size_t col, MatrixView<const float> deltas, float* totals) {
  for (; col + kVectors * kLanes <= padded(deltas.cols); col += kVectors * kLanes) {
    Vector sums[kVectors];
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = load(totals + col + v * kLanes);
    for (size_t i = 0; i < deltas.rows; ++i) {
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] =
          hn::Add(sums[v], load(&deltas(i, col + v * kLanes)));
    }
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) store(sums[v], totals + col + v * kLanes);
  }
  if constexpr (kVectors > 1) add_rows_from<kVectors / 2>(col, deltas, totals);
}

template <Optimizer kRule>
void step_listed_rows(const Step& step, const Parameters& p, RowList rows) {
  const size_t width = padded(p.weights.cols);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t c = 0; moments_needed(kRule) > 0 && i + kEntryRowsAhead < rows.size() && c < width; c += kPadding) {
      const size_t ahead = rows[i + kEntryRowsAhead] * p.weights.stride + c;
      __builtin_prefetch(p.moments.first + ahead);
      if (moments_needed(kRule) > 1) __builtin_prefetch(p.moments.second + ahead);
    }
    const size_t row = rows[i];
    float* gradients = p.gradients + row * p.weights.stride;
    step_weights<kRule>(step, p.moments, p.weights.data, row * p.weights.stride, width, gradients);
    std::fill_n(gradients, width, 0.0F);
  }
}

/// The `count` knots on one side of the middle one, which are `outwards` elements apart, for one vector of units.
template <Optimizer kRule>
HWY_INLINE void step_knot_side(const Step& step, const Parameters& p, size_t middle, std::ptrdiff_t outwards,
                               size_t count) {
  Vector beyond = zeros();  // a difference moves every knot beyond it, and so takes all their gradients
  size_t i = middle + outwards * static_cast<std::ptrdiff_t>(count);
  for (; i != middle; i -= outwards) {
    beyond = hn::Add(beyond, hn::MulAdd(load(p.weights.data + i), splat(step.l2), load(p.gradients + i)));
    store(beyond, p.gradients + i);
  }
  Vector moved = zeros();
  for (size_t left = count; left > 0; --left) {
    i += outwards;
    moved = hn::Add(moved, change<kRule>(step, p.moments, i, load(p.gradients + i)));
    store(hn::MulAdd(load(p.weights.data + i), splat(step.shrink), moved), p.weights.data + i);
    store(zeros(), p.gradients + i);
  }
}

template <Optimizer kRule>
void step_knot_range(Step step, Parameters p, KnotRange knots) {
  const auto stride = static_cast<std::ptrdiff_t>(p.weights.stride);
  for (size_t col = 0; col < padded(p.weights.cols); col += kLanes) {
    const size_t middle = (knots.first + knots.middle) * p.weights.stride + col;
    step_knot_side<kRule>(step, p, middle, -stride, knots.middle);
    step_knot_side<kRule>(step, p, middle, stride, knots.count - 1 - knots.middle);
    store(zeros(), p.gradients + middle);
  }
}

}  // namespace

void gather_on_target(const Features& features, RowList rows, RowList upcoming, MatrixView<float> out) {
  if (const auto* floats = std::get_if<0>(&features.dense)) {
    gather_from(*floats, features, rows, upcoming, out);
  } else {
    gather_from(std::get<1>(features.dense), features, rows, upcoming, out);
  }
  const SparseView& sparse = features.sparse;
  if (sparse.cols == 0) return;
  for (const size_t row : upcoming.first(std::min(upcoming.size(), rows.size()))) {
    const size_t first = sparse.offsets[row];
    prefetch_bytes(sparse.indices + first, (sparse.offsets[row + 1] - first) * sizeof(std::uint32_t));
    prefetch_bytes(sparse.values + first, (sparse.offsets[row + 1] - first) * sizeof(float));
  }
}

void look_up_on_target(const SparseView& in, RowList rows, MatrixView<const float> table, const float* bias,
                       MatrixView<float> out) {
  look_up_from(0, in, rows, table, bias, out);
}

void scatter_on_target(const SparseView& in, RowList rows, MatrixView<const float> deltas,
                       MatrixView<float> gradients) {
  scatter_from(0, in, rows, deltas, gradients);
}

void add_rows_on_target(MatrixView<const float> deltas, float* sums) { add_rows_from(0, deltas, sums); }

void step_rows_on_target(const Step& step, const Parameters& parameters, RowList rows) {
  SPINET_WITH_RULE(step.rule, step_listed_rows, step, parameters, rows);
}

void step_knots_on_target(const Step& step, const Parameters& parameters, const KnotRange& knots) {
  SPINET_WITH_RULE(step.rule, step_knot_range, step, parameters, knots);
}

float sum_of_squares_on_target(std::span<const float> values) {
  Vector sum = zeros();
  for (size_t i = 0; i < values.size(); i += kLanes) sum = hn::MulAdd(load(&values[i]), load(&values[i]), sum);
  return hn::GetLane(hn::SumOfLanes(kFloats, sum));
}

void blend_on_target(std::span<float> target, float keep, const float* source, float scale) {
  for (size_t i = 0; i < target.size(); i += kLanes) {
    store(hn::MulAdd(load(&target[i]), splat(keep), hn::Mul(load(source + i), splat(scale))), &target[i]);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(gather_on_target);
HWY_EXPORT(look_up_on_target);
HWY_EXPORT(scatter_on_target);
HWY_EXPORT(add_rows_on_target);
HWY_EXPORT(step_rows_on_target);
HWY_EXPORT(step_knots_on_target);
HWY_EXPORT(sum_of_squares_on_target);
HWY_EXPORT(blend_on_target);

void gather(const Features& features, RowList rows, RowList upcoming, MatrixView<float> out) {
  HWY_DYNAMIC_DISPATCH(gather_on_target)(features, rows, upcoming, out);
}

void look_up(const SparseView& in, RowList rows, MatrixView<const float> table, const float* bias,
             MatrixView<float> out) {
  HWY_DYNAMIC_DISPATCH(look_up_on_target)(in, rows, table, bias, out);
}

void scatter(const SparseView& in, RowList rows, MatrixView<const float> deltas, MatrixView<float> gradients) {
  HWY_DYNAMIC_DISPATCH(scatter_on_target)(in, rows, deltas, gradients);
}

void add_rows(MatrixView<const float> deltas, float* sums) { HWY_DYNAMIC_DISPATCH(add_rows_on_target)(deltas, sums); }

void step_rows(const Step& step, const Parameters& parameters, RowList rows) {
  HWY_DYNAMIC_DISPATCH(step_rows_on_target)(step, parameters, rows);
}

void step_knots(const Step& step, const Parameters& parameters, const KnotRange& knots) {
  HWY_DYNAMIC_DISPATCH(step_knots_on_target)(step, parameters, knots);
}

float sum_of_squares(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(sum_of_squares_on_target)(values); }

void blend(std::span<float> target, float keep, const float* source, float scale) {
  HWY_DYNAMIC_DISPATCH(blend_on_target)(target, keep, source, scale);
}

}  // namespace spinet::kernels
#endif
