#include "train/calibration.h"

#include <algorithm>
#include <cmath>

#include "kernels/loss.h"

namespace spinet {
namespace {

/// d log-loss / d sharpness, which rises with the sharpness. Labels are smoothed by `doubt`, as Platt (1999) does,
/// so that a few rows without a mistake do not claim certainty.
double loss_slope(const HeldOut& part, const Answers& answers, float sharpness, double doubt) {
  const size_t classes = part.logits.cols;
  Matrix<float> probabilities = padded_matrix(part.rows.size(), classes);
  for (size_t i = 0; i < part.rows.size(); ++i) std::copy_n(part.logits.row(i), classes, probabilities.row(i));
  kernels::softmax(probabilities.view(), sharpness);
  double slope = 0;
  for (size_t i = 0; i < part.rows.size(); ++i) {
    const std::int32_t label = answers.classes[part.rows[i]];
    if (label < 0) continue;
    double row_slope = -(1 - doubt) * part.logits(i, label);
    for (size_t c = 0; c < classes; ++c) row_slope += (probabilities(i, c) - doubt / classes) * part.logits(i, c);
    slope += answers.weight(part.rows[i]) * row_slope;
  }
  return slope;
}

}  // namespace

float fit_sharpness(std::span<const HeldOut> parts, const Answers& answers) {
  constexpr int kBisections = 9;
  double rows = 0;
  for (const HeldOut& part : parts) rows += static_cast<double>(part.rows.size());
  float low = 0.125F;
  float high = 8;
  for (int i = 0; i < kBisections; ++i) {
    const float middle = std::sqrt(low * high);
    double slope = 0;
    for (const HeldOut& part : parts) slope += loss_slope(part, answers, middle, 1 / (rows + 2));
    (slope > 0 ? high : low) = middle;
  }
  return std::sqrt(low * high);
}

}  // namespace spinet
