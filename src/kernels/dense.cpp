#include "kernels/dense.h"

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dense.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/activation-inl.h"
#include "kernels/product-inl.h"
#include "kernels/rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

constexpr size_t kDepthBlock = 1024;      // a panel this deep takes at most 256 KB, and stays in the second-level cache
constexpr size_t kCachedWeights = 16384;  // a smaller matrix is near the core already
constexpr size_t kLoneRowVectors = 8;     // independent sums that one row needs to hide the latency of two FMA pipes

/// out = finish(start + a * b), panel by panel. `activate`, unless null, follows each strip.
void multiply(MatrixView<const float> a, const PackedMatrix& b, MatrixView<const float> start, MatrixView<float> out,
              Finish finish, const float* other, const Activate* activate, size_t first_col = 0) {
  const size_t cols = padded(out.cols);
  const bool fetch_ahead = a.rows >= 4 * kTileRows && b.storage().size() > kCachedWeights;
  Product p{.a_row_step = a.stride, .b_panel_step = kPanel * padded(b.rows()), .c_stride = out.stride};
  for (size_t col = first_col, width = 0; col < cols; col += width) {
    const bool lone_row = a.rows == 1 && cols - col >= kLoneRowVectors * kLanes;
    const bool half_lone_row = a.rows == 1 && cols - col >= kLoneRowVectors / 2 * kLanes;
    p.b_stride = b.stride_at(col);
    width = std::max(p.b_stride, lone_row        ? kLoneRowVectors * kLanes
                                 : half_lone_row ? kLoneRowVectors / 2 * kLanes
                                                 : 0);
    p.c = out.data + col;
    p.other = other == nullptr ? nullptr : other + col;
    p.start = start.data == nullptr ? nullptr : start.data + col;
    p.start_stride = start.stride;
    for (size_t k = 0, left = b.rows();; k += kDepthBlock, left -= kDepthBlock) {
      const bool last = left <= kDepthBlock;
      p.a = a.data + k;
      p.b = b.at(k, col);
      p.depth = std::min(left, kDepthBlock);
      p.finish = last ? finish : Finish::store;
      // The strips share out the fetching of the next block, which follows this one in memory.
      p.ahead = std::bit_cast<std::uintptr_t>(p.b + p.depth * p.b_stride);
      p.ahead_step = fetch_ahead ? ceil_div(p.b_stride * sizeof(float), ceil_div(a.rows, kTileRows)) : 0;
      for (size_t row = 0, height = 0; row < a.rows; row += height, p.ahead += p.depth * p.ahead_step) {
        height = strip_height(a.rows - row);
        if (width <= kPanel) {
          multiply_strip(p, row, height, width);
        } else if (lone_row) {
          multiply_tile<1, kLoneRowVectors>(p, 0, 0);
        } else {
          multiply_tile<1, kLoneRowVectors / 2>(p, 0, 0);
        }
        if (last && activate != nullptr) apply_activation(*activate, out, {row, height, col, width});
      }
      if (last) break;
      p.start = p.c;
      p.start_stride = p.c_stride;
    }
  }
}

/// Takes over a strip's share of the lines that the block's transpose will fill.
HWY_INLINE void prefetch_transposed(const WeightBlock& block, size_t row, size_t height, const Learn& target) {
  if (target.transposed == nullptr || !target.shared) return;
  const size_t width = target.weights->stride_at(block.first_col);
  for (size_t square = 0; square < block.rows; square += kPadding) {
    const float* to = target.transposed->at(block.first_col, block.first_row + square);
    const size_t stride = target.transposed->stride_at(block.first_row + square);
    for (size_t col = row * width / block.rows; col < (row + height) * width / block.rows; ++col) {
      prefetch_for_writing(to + col * stride);
    }
  }
}

/// Plain descent ends in the tile. For the other rules a strip of the gradient goes to a small buffer first.
template <Optimizer kRule>
void step_strips(Product p, const WeightBlock& block, const Learn& target) {
  HWY_ALIGN float gradients[kTileRows * kPanel];
  const Step& step = *target.step;
  const size_t width = p.c_stride;
  float* weights = target.weights->storage().data();
  size_t index = target.weights->offset(block.first_row, block.first_col);
  const bool distant =
      target.shared || target.weights->storage().size() > kCachedWeights * (kRule == Optimizer::sgd ? 4 : 1);
  if constexpr (kRule == Optimizer::sgd) {
    p.finish = Finish::blend;
    p.keep = step.shrink - step.rate * step.l2;
    p.scale = -step.rate;
  }
  for (size_t row = 0, height = 0; row < block.rows; row += height, index += height * width, p.a += height) {
    height = strip_height(block.rows - row);
    for (size_t line = index; distant && line < index + height * width; line += kPadding) {
      prefetch_for_writing(weights + line);  // they arrive during the product
      if (moments_needed(kRule) > 0) __builtin_prefetch(target.moments.first + line);
      if (moments_needed(kRule) > 1) __builtin_prefetch(target.moments.second + line);
    }
    prefetch_transposed(block, row, height, target);
    if (target.pending != nullptr) p.start = target.pending + index;
    p.c = kRule == Optimizer::sgd ? weights + index : gradients;
    p.ahead = std::bit_cast<std::uintptr_t>(p.a) + 2 * kPadding * sizeof(float);
    multiply_strip(p, 0, height, width);
    if (kRule != Optimizer::sgd) step_weights<kRule>(step, target.moments, weights, index, height * width, gradients);
  }
}

}  // namespace

size_t panel_width_on_target() { return kPanel; }

void forward_on_target(MatrixView<const float> in, const PackedMatrix& weights, MatrixView<const float> start,
                       MatrixView<float> out, const Activate& activate, size_t first_col) {
  const bool relu = activate.function == Activation::relu;
  const bool in_tile = activate.slopes == nullptr && (relu || activate.function == Activation::identity);
  multiply(in, weights, start, out, in_tile && relu ? Finish::relu : Finish::store, nullptr,
           in_tile ? nullptr : &activate, first_col);
}

void backward_on_target(MatrixView<const float> deltas, const PackedMatrix& transposed, const float* slopes,
                        bool relu_outputs, MatrixView<float> out) {
  multiply(deltas, transposed, {}, out, relu_outputs ? Finish::gate : Finish::times, slopes, nullptr);
}

void learn_on_target(MatrixView<const float> in, MatrixView<const float> deltas, const WeightBlock& block,
                     const Learn& target) {
  const size_t width = target.weights->stride_at(block.first_col);
  float* pending =
      target.pending == nullptr ? nullptr : target.pending + target.weights->offset(block.first_row, block.first_col);
  Product p{.a = in.data + block.first_row,
            .a_row_step = 1,
            .a_depth_step = in.stride,
            .b = deltas.data + block.first_col,
            .b_stride = deltas.stride,
            .depth = in.rows,
            .start = pending,
            .start_stride = width,
            .c = pending,
            .c_stride = width};
  if (target.step == nullptr) {
    for (size_t row = 0, height = 0; row < block.rows; row += height) {
      height = strip_height(block.rows - row);
      multiply_strip(p, row, height, width);
    }
    return;
  }
  p.ahead_step = in.stride * sizeof(float);
  SPINET_WITH_RULE(target.step->rule, step_strips, p, block, target);
  if (pending != nullptr) std::fill_n(pending, block.rows * width, 0.0F);
  if (target.transposed != nullptr) transpose_block(*target.weights, block, *target.transposed);
}

void transpose_on_target(const PackedMatrix& weights, PackedMatrix& transposed) {
  for (size_t col = 0; col < weights.cols(); col += kPanel)
    transpose_block(weights, {0, weights.rows(), col}, transposed);
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(panel_width_on_target);
HWY_EXPORT(forward_on_target);
HWY_EXPORT(backward_on_target);
HWY_EXPORT(learn_on_target);
HWY_EXPORT(transpose_on_target);

size_t panel_width() { return HWY_DYNAMIC_DISPATCH(panel_width_on_target)(); }

void forward(MatrixView<const float> in, const PackedMatrix& weights, MatrixView<const float> start,
             MatrixView<float> out, const Activate& activate, size_t first_col) {
  HWY_DYNAMIC_DISPATCH(forward_on_target)(in, weights, start, out, activate, first_col);
}

void backward(MatrixView<const float> deltas, const PackedMatrix& transposed, const float* slopes, bool relu_outputs,
              MatrixView<float> out) {
  HWY_DYNAMIC_DISPATCH(backward_on_target)(deltas, transposed, slopes, relu_outputs, out);
}

void learn(MatrixView<const float> in, MatrixView<const float> deltas, const WeightBlock& block, const Learn& target) {
  HWY_DYNAMIC_DISPATCH(learn_on_target)(in, deltas, block, target);
}

void transpose(const PackedMatrix& weights, PackedMatrix& transposed) {
  HWY_DYNAMIC_DISPATCH(transpose_on_target)(weights, transposed);
}

}  // namespace spinet::kernels
#endif
