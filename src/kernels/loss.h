#pragma once

#include <cstdint>

#include "core/matrix.h"
#include "spinet/choices.h"

// Losses and probabilities, computed from logits. Matrices have padded rows.
namespace spinet::kernels {

/// A batch at the output layer. With classes, every loss but cross-entropy puts a sigmoid on each output.
struct LossBatch {
  Loss loss = Loss::mse;
  MatrixView<const float> logits;
  const std::int32_t* classes = nullptr;  ///< One for each row; null in regression.
  MatrixView<const float> targets;        ///< In regression.
  float smoothing = 0;                    ///< The share of a label that is spread over all classes.
  const float* weights = nullptr;         ///< One for each row; multiplies its deltas.
  MatrixView<float> deltas;   ///< Receives weight * d loss / d logit. Its padding must be zero, and stays so.
  float* losses = nullptr;    ///< Receives each row's loss, unweighted.
  float* mistakes = nullptr;  ///< With classes, receives 1 where another class has a higher logit, or 0.
};

void loss_and_deltas(const LossBatch& batch);

/// Replaces each row by softmax(scale * row).
void softmax(MatrixView<float> logits, float scale = 1);

/// Replaces each x by log sigmoid(x), whose softmax is the sigmoids divided by their sum.
void log_sigmoid(MatrixView<float> logits);

}  // namespace spinet::kernels
