#include "kernels/loss.h"

#include <algorithm>
#include <limits>

#include "kernels/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/loss.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {
namespace {

// Rows go through each stage of a softmax in groups, so that their long chains of dependent operations overlap.
constexpr size_t kGroup = 16;

HWY_INLINE Vector columns_at(size_t col) { return hn::Add(hn::Iota(kFloats, 0), splat(static_cast<float>(col))); }
HWY_INLINE auto within(size_t col, size_t cols) { return hn::Lt(columns_at(col), splat(static_cast<float>(cols))); }
HWY_INLINE float total(Vector x) { return hn::GetLane(hn::SumOfLanes(kFloats, x)); }

HWY_INLINE float row_peak(const float* row, size_t cols) {
  Vector peak = splat(std::numeric_limits<float>::lowest());
  for (size_t c = 0; c < cols; c += kLanes) peak = hn::IfThenElse(within(c, cols), hn::Max(peak, load(row + c)), peak);
  return hn::GetLane(hn::MaxOfLanes(kFloats, peak));
}

/// For at most kGroup rows: out = exp(scale * (in - peak)), with each row's peak and sum.
HWY_INLINE void exponentiate(MatrixView<const float> in, float scale, MatrixView<float> out, float* peaks,
                             float* sums) {
  for (size_t r = 0; r < in.rows; ++r) peaks[r] = row_peak(in.row(r), in.cols);
  for (size_t r = 0; r < in.rows; ++r) {
    Vector sum = zeros();
    for (size_t c = 0; c < in.cols; c += kLanes) {
      const Vector x = hn::Mul(hn::Sub(load(&in(r, c)), splat(peaks[r])), splat(scale));
      const Vector e = hn::IfThenElseZero(within(c, in.cols), exponential(x));
      store(e, &out(r, c));
      sum = hn::Add(sum, e);
    }
    sums[r] = total(sum);
  }
}

HWY_INLINE Vector label_vector(const LossBatch& batch, size_t row, size_t col) {
  const float spread = batch.smoothing / static_cast<float>(batch.logits.cols);
  const auto is_label = hn::Eq(columns_at(col), splat(static_cast<float>(batch.classes[row])));
  return hn::IfThenElse(is_label, splat(1 - batch.smoothing + spread), splat(spread));
}

/// loss = log sum exp(z) - sum t z, and its slope is softmax(z) - t.
void cross_entropy(LossBatch batch) {
  const size_t cols = batch.logits.cols;
  for (size_t first = 0; first < batch.logits.rows; first += kGroup) {
    const size_t count = std::min(kGroup, batch.logits.rows - first);
    float peaks[kGroup];
    float sums[kGroup];
    float logs[kGroup];
    std::fill_n(sums, kGroup, 1.0F);
    exponentiate(batch.logits.slice_rows(first, count), 1, batch.deltas.slice_rows(first, count), peaks, sums);
    for (size_t i = 0; i < kGroup; i += kLanes) store(hn::Log(kFloats, load(sums + i)), logs + i);
    for (size_t i = 0, r = first; i < count; ++i, ++r) {
      const Vector weight = splat(batch.weights[r]);
      const Vector normaliser = splat(1 / sums[i]);
      Vector shortfall = zeros();
      for (size_t c = 0; c < cols; c += kLanes) {
        const Vector target = hn::IfThenElseZero(within(c, cols), label_vector(batch, r, c));
        store(hn::Mul(hn::MulSub(load(&batch.deltas(r, c)), normaliser, target), weight), &batch.deltas(r, c));
        shortfall = hn::MulAdd(target, hn::Sub(splat(peaks[i]), load(&batch.logits(r, c))), shortfall);
      }
      const float gap = peaks[i] - batch.logits(r, batch.classes[r]);
      batch.losses[r] = logs[i] + (batch.smoothing > 0 ? total(shortfall) : gap);
      batch.mistakes[r] = gap > 0 ? 1 : 0;
    }
  }
}

/// The loss of a residual, and its slope. Huber's loss turns from quadratic to linear at 1.
HWY_INLINE Vector distance(Loss loss, Vector residual, Vector& slope) {
  if (loss == Loss::mae) {
    slope = hn::IfThenZeroElse(hn::Eq(residual, zeros()), hn::CopySign(splat(1), residual));
    return hn::Abs(residual);
  }
  slope = loss == Loss::huber ? hn::Min(hn::Max(residual, splat(-1)), splat(1)) : residual;
  return hn::Mul(slope, hn::NegMulAdd(splat(0.5F), slope, residual));
}

/// The losses that are a sum over outputs.
void separable_loss(LossBatch batch) {
  const size_t cols = batch.logits.cols;
  for (size_t r = 0; r < batch.logits.rows; ++r) {
    Vector sum = zeros();
    for (size_t c = 0; c < cols; c += kLanes) {
      const Vector z = load(&batch.logits(r, c));
      Vector loss;
      Vector slope;
      if (batch.classes == nullptr) {
        loss = distance(batch.loss, hn::Sub(z, load(&batch.targets(r, c))), slope);
      } else if (const Vector y = sigmoid(z), t = label_vector(batch, r, c); batch.loss == Loss::binary_cross_entropy) {
        loss = hn::NegMulAdd(t, z, softplus(z));
        slope = hn::Sub(y, t);
      } else {
        loss = distance(batch.loss, hn::Sub(y, t), slope);
        slope = hn::Mul(slope, hn::NegMulAdd(y, y, y));
      }
      sum = hn::Add(sum, hn::IfThenElseZero(within(c, cols), loss));
      store(hn::IfThenElseZero(within(c, cols), hn::Mul(slope, splat(batch.weights[r]))), &batch.deltas(r, c));
    }
    batch.losses[r] = total(sum);
    if (batch.classes != nullptr) {
      batch.mistakes[r] = row_peak(batch.logits.row(r), cols) > batch.logits(r, batch.classes[r]) ? 1 : 0;
    }
  }
}

}  // namespace

void loss_and_deltas_on_target(const LossBatch& batch) {
  batch.loss == Loss::cross_entropy ? cross_entropy(batch) : separable_loss(batch);
}

void softmax_on_target(MatrixView<float> logits, float scale) {
  for (size_t first = 0; first < logits.rows; first += kGroup) {
    const MatrixView<float> group = logits.slice_rows(first, std::min(kGroup, logits.rows - first));
    float peaks[kGroup];
    float sums[kGroup];
    exponentiate(group, scale, group, peaks, sums);
    for (size_t r = 0; r < group.rows; ++r) {
      const Vector normaliser = splat(1 / sums[r]);
      for (size_t c = 0; c < group.cols; c += kLanes) store(hn::Mul(load(&group(r, c)), normaliser), &group(r, c));
    }
  }
}

void log_sigmoid_on_target(MatrixView<float> logits) {
  for (size_t r = 0; r < logits.rows; ++r) {
    for (size_t c = 0; c < logits.cols; c += kLanes)
      store(hn::Neg(softplus(hn::Neg(load(&logits(r, c))))), &logits(r, c));
  }
}

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {

HWY_EXPORT(loss_and_deltas_on_target);
HWY_EXPORT(softmax_on_target);
HWY_EXPORT(log_sigmoid_on_target);

void loss_and_deltas(const LossBatch& batch) { HWY_DYNAMIC_DISPATCH(loss_and_deltas_on_target)(batch); }
void softmax(MatrixView<float> logits, float scale) { HWY_DYNAMIC_DISPATCH(softmax_on_target)(logits, scale); }
void log_sigmoid(MatrixView<float> logits) { HWY_DYNAMIC_DISPATCH(log_sigmoid_on_target)(logits); }

}  // namespace spinet::kernels
#endif
