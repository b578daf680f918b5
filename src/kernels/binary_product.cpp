#include "kernels/binary_product.h"

#include <bit>
#include <cstring>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/binary_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/product-inl.h"
#include "kernels/rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

// Columns whose sums stay in registers while a list goes by: eight vectors hide the latency of an addition.
constexpr size_t kChunk = std::max(8 * kLanes, kPanel);
// A selected row comes from the second-level cache, while the dense tile reuses what it loads.
constexpr double kMostDensity = 0.45;

/// The states that are on among `count` <= 64, as bits. `strays` gains bits where a state is neither 0 nor 1.
HWY_INLINE std::uint64_t bits_on(const float* states, size_t count, Vector& strays) {
  std::uint64_t bits = 0;
  for (size_t i = 0; i < count; i += kLanes) {
    const Vector x = load(states + i);
    const auto on = hn::Eq(x, splat(1));
    strays = hn::Or(strays, hn::IfThenZeroElse(on, x));
    std::uint8_t bytes[8] = {};
    hn::StoreMaskBits(kFloats, on, bytes);
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    bits |= word << i;
  }
  return count < 64 ? bits & ((std::uint64_t{1} << count) - 1) : bits;
}

HWY_INLINE bool is_clear(Vector strays) { return hn::AllTrue(kFloats, hn::Eq(strays, zeros())); }

/// List k is entries[starts[k]] up to entries[ends[k]].
struct OnLists {
  std::vector<std::uint32_t> entries;
  std::vector<size_t> starts;
  std::vector<size_t> ends;

  void make_room(size_t lists, size_t length) {
    if (entries.size() < lists * length) entries.resize(lists * length);
    starts.resize(lists);
    ends.resize(lists);
  }
  std::span<const std::uint32_t> operator[](size_t k) const {
    return {entries.data() + starts[k], ends[k] - starts[k]};
  }
};

OnLists& thread_lists() {
  thread_local OnLists lists;
  return lists;
}

/// Lists the columns that are on in each row. Returns false where the dense product is called for.
bool list_by_row(MatrixView<const float> states, OnLists& lists) {
  lists.make_room(states.rows, states.cols);
  std::uint32_t* entries = lists.entries.data();
  size_t count = 0;
  Vector strays = zeros();
  for (size_t row = 0; row < states.rows; ++row) {
    lists.starts[row] = count;
    for (size_t col = 0; col < states.cols; col += 64) {
      std::uint64_t bits = bits_on(&states(row, col), std::min<size_t>(64, states.cols - col), strays);
      for (; bits != 0; bits &= bits - 1) entries[count++] = static_cast<std::uint32_t>(col + std::countr_zero(bits));
    }
    lists.ends[row] = count;
    const auto seen = static_cast<double>(std::min(row + 4, states.rows) * states.cols);
    if (!is_clear(strays) || static_cast<double>(count) > kMostDensity * seen) return false;
  }
  return true;
}

/// Lists the rows from 1 on that are on in each of at most 64 columns.
bool list_by_column(MatrixView<const float> states, OnLists& lists) {
  lists.make_room(states.cols, states.rows);
  size_t* ends = lists.ends.data();
  for (size_t col = 0; col < states.cols; ++col) ends[col] = lists.starts[col] = col * states.rows;
  size_t count = 0;
  Vector strays = zeros();
  for (std::uint32_t row = 1; row < states.rows; ++row) {
    std::uint64_t bits = bits_on(states.row(row), states.cols, strays);
    count += std::popcount(bits);
    for (; bits != 0; bits &= bits - 1) lists.entries[ends[std::countr_zero(bits)]++] = row;
  }
  return is_clear(strays) &&
         static_cast<double>(count) <= 1.5 * kMostDensity * static_cast<double>(states.rows * states.cols);
}

/// Adds the listed rows of a table, whose panels are `panel_step` apart, to `sums`.
template <size_t kVectors>
HWY_INLINE void add_listed(std::span<const std::uint32_t> rows, const float* table, size_t stride, size_t panel_step,
                           Vector (&sums)[kVectors]) {
  for (const size_t row : rows) {
    const float* from = table + row * stride;
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::Add(sums[v], load(from + v * kLanes / kPanel * panel_step + v * kLanes % kPanel));
    }
  }
}

/// As many whole panels from `col` on as fit a chunk, or else the last, narrower one.
size_t chunk_width(const PackedMatrix& weights, size_t col) {
  const size_t left = padded(weights.cols()) - col;
  return left < kPanel ? left : std::min(kChunk, left / kPanel * kPanel);
}

template <size_t kVectors = kChunk / kLanes>
void forward_chunk(const OnLists& lists, const PackedMatrix& weights, const float* bias, size_t col,
                   MatrixView<float> out) {
  if constexpr (kVectors * kLanes > kPadding) {
    if (chunk_width(weights, col) < kVectors * kLanes) {
      return forward_chunk<kVectors - kPadding / kLanes>(lists, weights, bias, col, out);
    }
  }
  const float* table = weights.at(0, col);
  const size_t panel_step = kPanel * padded(weights.rows());
  for (size_t row = 0; row < out.rows; ++row) {
    Vector sums[kVectors];
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = load(bias + col + v * kLanes);
    add_listed(lists[row], table, std::min(kPanel, kVectors * kLanes), panel_step, sums);
    SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) store(sums[v], &out(row, col + v * kLanes));
  }
}

// The method of the four Russians (Arlazarov and others, 1970): the 16 sums of each four rows of weights are tabulated
// once, and each row of states then adds one entry for the four. The tables in use fill 32 KB.
constexpr size_t kSubsets = 16;
constexpr size_t kTables = std::min<size_t>(8, 8192 / (kSubsets * kChunk));

template <size_t kVectors>
HWY_INLINE void tabulate_subsets(const float* weights, size_t stride, size_t panel_step, float* table) {
  for (size_t v = 0; v < kVectors; ++v) {
    const float* from = weights + v * kLanes / kPanel * panel_step + v * kLanes % kPanel;
    const Vector low[]{zeros(), load(from), load(from + stride), hn::Add(load(from), load(from + stride))};
    const Vector third = load(from + 2 * stride);
    const Vector fourth = load(from + 3 * stride);
    const Vector high[]{zeros(), third, fourth, hn::Add(third, fourth)};
    SPINET_UNROLL for (size_t s = 0; s < kSubsets; ++s)
        store(hn::Add(low[s % 4], high[s / 4]), table + (s * kVectors + v) * kLanes);
  }
}

/// Row r of `bits` holds the states of row r.
template <size_t kVectors = kChunk / kLanes>
void forward_busy_chunk(MatrixView<const std::uint64_t> bits, const PackedMatrix& weights, const float* bias,
                        size_t col, MatrixView<float> out) {
  if constexpr (kVectors * kLanes > kPadding) {
    if (chunk_width(weights, col) < kVectors * kLanes) {
      return forward_busy_chunk<kVectors - kPadding / kLanes>(bits, weights, bias, col, out);
    }
  }
  constexpr size_t kWidth = kVectors * kLanes;
  HWY_ALIGN float tables[kTables][kSubsets * kWidth];
  for (size_t first = 0; first < weights.rows(); first += 4 * kTables) {
    const size_t count = std::min(kTables, ceil_div(weights.rows() - first, 4));
    for (size_t t = 0; t < count; ++t) {
      tabulate_subsets<kVectors>(weights.at(first + 4 * t, col), std::min(kPanel, kWidth),
                                 kPanel * padded(weights.rows()), tables[t]);
    }
    for (size_t row = 0; row < out.rows; ++row) {
      float* to = &out(row, col);
      const float* start = first == 0 ? bias + col : to;
      Vector sums[kVectors];
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = load(start + v * kLanes);
      std::uint64_t on = bits(row, first / 64) >> first % 64;
      for (size_t t = 0; t < count; ++t, on >>= 4) {
        const float* entry = tables[t] + on % kSubsets * kWidth;
        SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] = hn::Add(sums[v], load(entry + v * kLanes));
      }
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) store(sums[v], to + v * kLanes);
    }
  }
}

/// `firsts` is the first row of the states.
template <size_t kVectors = kChunk / kLanes>
void learn_chunk(const OnLists& lists, const float* firsts, MatrixView<const float> deltas, const WeightBlock& block,
                 const Learn& target) {
  if constexpr (kVectors * kLanes > kPadding) {
    if (chunk_width(*target.weights, block.first_col) < kVectors * kLanes) {
      return learn_chunk<kVectors - kPadding / kLanes>(lists, firsts, deltas, block, target);
    }
  }
  constexpr size_t kWidth = std::min(kPanel, kVectors * kLanes);
  constexpr size_t kPanels = kVectors * kLanes / kWidth;
  HWY_ALIGN float gradients[kPanels][kPadding * kWidth];
  const float* table = deltas.data + block.first_col;
  float* weights = target.weights->storage().data();
  for (size_t first = 0; first < block.rows; first += kPadding) {
    const size_t height = std::min(kPadding, block.rows - first);
    for (size_t r = 0; r < height; ++r) {
      // The lines that the step and the transpose will write arrive during the sums.
      for (size_t line = 0; line < kVectors * kLanes; line += kPadding) {
        prefetch_for_writing(target.weights->at(block.first_row + first + r, block.first_col + line));
        prefetch_for_writing(target.transposed->at(block.first_col + line + r, block.first_row + first));
      }
      Vector sums[kVectors];
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) sums[v] =
          hn::Mul(splat(firsts[first + r]), load(table + v * kLanes));
      add_listed(lists[first + r], table, deltas.stride, kPanel, sums);
      SPINET_UNROLL for (size_t v = 0; v < kVectors; ++v) {
        store(sums[v], &gradients[v * kLanes / kWidth][r * kWidth + v * kLanes % kWidth]);
      }
    }
    for (size_t panel = 0; panel < kPanels; ++panel) {
      const WeightBlock strip{block.first_row + first, height, block.first_col + panel * kWidth};
      const size_t index = target.weights->offset(strip.first_row, strip.first_col);
      if (target.step->rule == Optimizer::sgd) {
        step_weights<Optimizer::sgd>(*target.step, target.moments, weights, index, height * kWidth, gradients[panel]);
      } else {
        step_weights<Optimizer::momentum>(*target.step, target.moments, weights, index, height * kWidth,
                                          gradients[panel]);
      }
      transpose_block(*target.weights, strip, *target.transposed);
    }
  }
}

}  // namespace

void forward_states_on_target(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                              MatrixView<float> out) {
  OnLists& lists = thread_lists();
  // Listing the states costs as much as multiplying them by a few vectors.
  if (weights.cols() <= 2 * kLanes || !list_by_row(states, lists)) {
    return forward(states, weights, {bias, states.rows, weights.cols(), 0}, out);
  }
  for (size_t col = 0; col < weights.cols(); col += chunk_width(weights, col))
    forward_chunk(lists, weights, bias, col, out);
}

void forward_busy_states_on_target(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                                   MatrixView<float> out) {
  Matrix<std::uint64_t> bits(states.rows, ceil_div(states.cols, 64));
  Vector strays = zeros();
  for (size_t row = 0; row < states.rows; ++row) {
    for (size_t col = 0; col < states.cols; col += 64) {
      bits(row, col / 64) = bits_on(&states(row, col), std::min<size_t>(64, states.cols - col), strays);
    }
  }
  for (size_t col = 0; col < weights.cols(); col += chunk_width(weights, col))
    forward_busy_chunk(bits.view(), weights, bias, col, out);
}

void learn_states_on_target(MatrixView<const float> states, MatrixView<const float> deltas, size_t block,
                            const Learn& target) {
  const PackedMatrix& weights = *target.weights;
  const size_t first = block * kStateBlock;
  const size_t rows = std::min(kStateBlock, weights.rows() - first);
  OnLists& lists = thread_lists();
  if (weights.cols() <= 2 * kLanes || !list_by_column(states.slice_cols(first, rows), lists)) {
    for (size_t col = 0; col < weights.cols(); col += kPanel) learn(states, deltas, {first, rows, col}, target);
    return;
  }
  for (size_t col = 0; col < weights.cols(); col += chunk_width(weights, col)) {
    learn_chunk(lists, states.data + first, deltas, {first, rows, col}, target);
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(forward_states_on_target);
HWY_EXPORT(forward_busy_states_on_target);
HWY_EXPORT(learn_states_on_target);

void forward_states(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                    MatrixView<float> out) {
  HWY_DYNAMIC_DISPATCH(forward_states_on_target)(states, weights, bias, out);
}

void forward_busy_states(MatrixView<const float> states, const PackedMatrix& weights, const float* bias,
                         MatrixView<float> out) {
  HWY_DYNAMIC_DISPATCH(forward_busy_states_on_target)(states, weights, bias, out);
}

void learn_states(MatrixView<const float> states, MatrixView<const float> deltas, size_t block, const Learn& target) {
  HWY_DYNAMIC_DISPATCH(learn_states_on_target)(states, deltas, block, target);
}

}  // namespace spinet::kernels
#endif
