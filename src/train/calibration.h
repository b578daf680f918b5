#pragma once

#include <span>

#include "train/examples.h"

namespace spinet {

/// Logits of rows that were not trained on: row i belongs to `rows[i]`.
struct HeldOut {
  MatrixView<const float> logits;
  RowList rows;
};

/// The factor on the logits that gives the least log-loss: temperature scaling (Guo and others, 2017).
float fit_sharpness(std::span<const HeldOut> parts, const Answers& answers);

}  // namespace spinet
