#include "kernels/byte_layer.h"

#include "kernels/rows.h"
#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/byte_layer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/activation-inl.h"
#include "kernels/product-inl.h"
#include "kernels/rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kQuad = 4;  // the bytes in a lane, and so the rows of a tile
constexpr size_t kMostQuads = 1024;
constexpr size_t kColumnsTogether = std::max<size_t>(64, 2 * kPanel);  // their weights stay in the second-level cache
static_assert(kMostByteRows <= kMostQuads);

constexpr hn::RebindToUnsigned<Floats> kQuads;
constexpr hn::RebindToSigned<Floats> kIntegers;
using Quads = hn::Vec<decltype(kQuads)>;

HWY_INLINE hn::Vec<decltype(kIntegers)> load_widened(const std::uint8_t* bytes) {
  return hn::PromoteTo(kIntegers, hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), bytes));
}

/// The left-hand side of one strip's product: the steps of the depth at which a byte is not zero.
class NonzeroSteps {
 public:
  /// `quads_at(k)` gives the steps from k on, and zeros past `depth`.
  template <class QuadsAt>
  HWY_INLINE Product pick(size_t depth, float scale, const QuadsAt& quads_at) {
    size_t count = 0;
    Quads places = hn::Iota(kQuads, 0);
    for (size_t k = 0; k < depth; k += kLanes, places = hn::Add(places, hn::Set(kQuads, kLanes))) {
      const Quads quads = quads_at(k);
      const auto nonzero = hn::Ne(quads, hn::Zero(kQuads));
      hn::StoreU(hn::Compress(quads, nonzero), kQuads, quads_ + count);  // CompressStore is slow on Zen 4
      hn::StoreU(hn::Compress(places, nonzero), kQuads, places_ + count);
      count += hn::CountTrue(kQuads, nonzero);
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(quads_);
    for (size_t i = 0; i < kQuad * count; i += kLanes) {
      store(hn::Mul(hn::ConvertTo(kFloats, load_widened(bytes + i)), splat(scale)), values_ + i);
    }
    return {.a = values_, .a_row_step = 1, .a_depth_step = kQuad, .depth = count, .b_rows = places_};
  }

 private:
  HWY_ALIGN std::uint32_t quads_[kMostQuads + kLanes];
  HWY_ALIGN std::uint32_t places_[kMostQuads + kLanes];
  HWY_ALIGN float values_[kQuad * kMostQuads];
};

/// `kCount` bytes from `col` on of a row. Past its end come zeros, or else the next row's bytes if `may_overrun`.
template <size_t kCount>
class RowBytes {
 public:
  HWY_INLINE const std::uint8_t* at(MatrixView<const std::uint8_t> bytes, size_t row, size_t col, bool may_overrun) {
    if (HWY_LIKELY(col + kCount <= bytes.cols || may_overrun)) return &bytes(row, col);
    std::fill(std::copy(&bytes(row, col), bytes.row(row) + bytes.cols, copy_), copy_ + kCount, 0);
    return copy_;
  }

 private:
  std::uint8_t copy_[kCount];
};

/// A short strip repeats its last row.
HWY_INLINE size_t row_of(const ByteInputs& in, size_t i) { return in.rows[std::min(i, in.rows.size() - 1)]; }

/// The inputs from `first` on of a strip's rows.
HWY_INLINE Product pick_inputs(const ByteInputs& in, size_t row, size_t first, NonzeroSteps& steps) {
  const MatrixView<const std::uint8_t> bytes = in.bytes;
  size_t rows[kQuad];
  for (size_t r = 0; r < kQuad; ++r) rows[r] = row_of(in, row + r);
  return steps.pick(std::min(kMostQuads, bytes.cols - first), in.scale, [&](size_t k) HWY_ATTR {
    const auto of_row = [&](size_t r) HWY_ATTR {
      return hn::BitCast(kQuads, load_widened(RowBytes<kLanes>().at(bytes, rows[r], first + k, false)));
    };
    return hn::Or(hn::Or(of_row(0), hn::ShiftLeft<8>(of_row(1))),
                  hn::Or(hn::ShiftLeft<16>(of_row(2)), hn::ShiftLeft<24>(of_row(3))));
  });
}

/// The bytes of kLanes quads of neighbouring inputs, each with its rows side by side.
class QuadColumns {
 public:
  QuadColumns(const ByteInputs& in, size_t first) {
    const MatrixView<const std::uint8_t> bytes = in.bytes;
    RowBytes<kQuad * kLanes> reader;
    const auto load_row = [&](size_t row) HWY_ATTR {  // whole quads past the end are never used
      const bool may_overrun = bytes.cols % kQuad == 0 && row + 1 < bytes.rows;
      return load(reinterpret_cast<const float*>(reader.at(bytes, row, first, may_overrun)));
    };
    for (size_t i = 0; i < in.rows.size(); i += kLanes) {
      Vector square[kLanes];
      SPINET_UNROLL for (size_t r = 0; r < kLanes; ++r) {
        square[r] = i + r < in.rows.size() ? load_row(in.rows[i + r]) : zeros();
      }
      transpose_lanes(square);
      SPINET_UNROLL for (size_t quad = 0; quad < kLanes; ++quad) store(square[quad], &quads_[quad][i]);
    }
  }

  Quads at(size_t quad, size_t row) const { return hn::BitCast(kQuads, load(&quads_[quad][row])); }

 private:
  HWY_ALIGN float quads_[kLanes][kMostByteRows + kPadding];
};

/// One strip of the gradient. The shifts add shift[input] * (the sum of the deltas), for which `totals` is given.
template <Optimizer kRule>
HWY_INLINE void learn_strip(Product p, size_t input, size_t col, const float* shift, const float* totals,
                            const Learn& target) {
  HWY_ALIGN float gradients[kQuad * kPanel];
  const size_t width = target.weights->stride_at(col);
  const size_t index = target.weights->offset(input, col);
  float* weights = target.weights->storage().data();
  float* pending = target.pending == nullptr ? nullptr : target.pending + index;
  for (size_t line = index; target.step != nullptr && line < index + kQuad * width; line += kPadding) {
    prefetch_for_writing(weights + line);
    if (moments_needed(kRule) > 0) __builtin_prefetch(target.moments.first + line);
    if (moments_needed(kRule) > 1) __builtin_prefetch(target.moments.second + line);
  }
  for (size_t r = 0; shift != nullptr && r < kQuad; ++r) {
    for (size_t c = 0, i = r * width; c < width; c += kLanes, i += kLanes) {
      const Vector earlier = pending == nullptr ? zeros() : load(pending + i);
      store(hn::MulAdd(splat(input + r < target.weights->rows() ? shift[input + r] : 0), load(totals + c), earlier),
            gradients + i);
    }
  }
  p.start = shift != nullptr ? gradients : pending;
  p.c = target.step != nullptr ? gradients : pending;
  p.start_stride = p.c_stride = width;
  multiply_strip<kQuad, kTileVectors, Steps::picked>(p, 0, kQuad, width);
  if (target.step == nullptr) return;
  step_weights<kRule>(*target.step, target.moments, weights, index, kQuad * width, gradients);
  if (pending != nullptr) std::fill_n(pending, kQuad * width, 0.0F);
}

template <Optimizer kRule>
void learn_block(const ByteInputs& in, MatrixView<const float> deltas, const WeightBlock& block, const Learn& target) {
  NonzeroSteps steps;
  const size_t end = block.first_row + block.rows;
  for (size_t first_col = block.first_col; first_col < deltas.cols; first_col += kColumnsTogether) {
    const size_t cols = std::min(kColumnsTogether, deltas.cols - first_col);
    HWY_ALIGN float totals[kColumnsTogether] = {};
    if (in.shift != nullptr) add_rows(deltas.slice_cols(first_col, cols), totals);
    for (size_t first = block.first_row; first < end; first += kQuad * kLanes) {
      const QuadColumns columns(in, first);
      for (size_t quad = 0; quad < kLanes && first + kQuad * quad < end; ++quad) {
        Product p = steps.pick(deltas.rows, in.scale, [&](size_t row) HWY_ATTR { return columns.at(quad, row); });
        p.b_stride = deltas.stride;
        for (size_t c = 0; c < cols; c += kPanel) {
          p.b = deltas.data + first_col + c;
          learn_strip<kRule>(p, first + kQuad * quad, first_col + c, in.shift, totals + c, target);
        }
      }
    }
  }
}

}  // namespace

void forward_from_bytes_on_target(const ByteInputs& in, const PackedMatrix& weights, const float* bias,
                                  MatrixView<float> out, const Activate& activate, size_t first_col) {
  if (in.shift != nullptr) {  // every row shares the shifts' product, so it joins the bias, in the last row's place
    const MatrixView<float> shifted = out.slice_rows(out.rows - 1, 1);
    forward({in.shift, 1, in.bytes.cols}, weights, {bias, 1, out.cols}, shifted, {}, first_col);
    bias = shifted.data;
  }
  const bool in_tile = activate.slopes == nullptr && activate.function == Activation::relu;
  NonzeroSteps steps;
  for (size_t left = first_col; left < out.cols; left += kColumnsTogether) {
    for (size_t k = 0; k < in.bytes.cols; k += kMostQuads) {
      const bool last = k + kMostQuads >= in.bytes.cols;
      for (size_t row = 0; row < out.rows; row += kQuad) {
        const size_t height = std::min(kQuad, out.rows - row);
        Product p = pick_inputs(in, row, k, steps);
        std::uintptr_t next_rows[kQuad];
        for (size_t r = 0; r < kQuad; ++r) {
          next_rows[r] = std::bit_cast<std::uintptr_t>(&in.bytes(row_of(in, row + kQuad + r), k));
        }
        p.ahead_rows = next_rows;
        p.ahead_step = ceil_div(std::min(kMostQuads, in.bytes.cols - k) + kByteBlock, p.depth + 1);
        p.finish = last && in_tile ? Finish::relu : Finish::store;
        p.start_stride = k == 0 ? 0 : out.stride;
        p.c_stride = out.stride;
        for (size_t col = left; col < std::min(out.cols, left + kColumnsTogether); col += kPanel) {
          p.b = weights.at(k, col);
          p.b_stride = weights.stride_at(col);
          p.c = &out(row, col);
          p.start = k == 0 ? bias + col : p.c;
          multiply_strip<kQuad, kTileVectors, Steps::picked_fetching>(p, 0, height, p.b_stride);
          if (last && !in_tile) apply_activation(activate, out, {row, height, col, p.b_stride});
        }
      }
    }
  }
}

void learn_from_bytes_on_target(const ByteInputs& in, MatrixView<const float> deltas, const WeightBlock& block,
                                const Learn& target) {
  const Optimizer rule = target.step == nullptr ? Optimizer::sgd : target.step->rule;
  SPINET_WITH_RULE(rule, learn_block, in, deltas, block, target);
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(forward_from_bytes_on_target);
HWY_EXPORT(learn_from_bytes_on_target);

void forward_from_bytes(const ByteInputs& in, const PackedMatrix& weights, const float* bias, MatrixView<float> out,
                        const Activate& activate, size_t first_col) {
  HWY_DYNAMIC_DISPATCH(forward_from_bytes_on_target)(in, weights, bias, out, activate, first_col);
}

void learn_from_bytes(const ByteInputs& in, MatrixView<const float> deltas, const WeightBlock& block,
                      const Learn& target) {
  HWY_DYNAMIC_DISPATCH(learn_from_bytes_on_target)(in, deltas, block, target);
}

}  // namespace spinet::kernels
#endif
