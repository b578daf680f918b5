#pragma once

#include <cstdint>
#include <span>

#include "core/features.h"
#include "kernels/step.h"

// Work on whole rows: fetching a batch, and the layer that sparse inputs feed, which looks rows of weights up.
// Every matrix but the features has padded rows.
namespace spinet::kernels {

/// Copies the dense columns of `rows` to `out` as scaled floats, and starts to fetch the `upcoming` rows.
void gather(const Features& features, RowList rows, RowList upcoming, MatrixView<float> out);

/// out[i] = bias + in[rows[i]] * table.
void look_up(const SparseView& in, RowList rows, MatrixView<const float> table, const float* bias,
             MatrixView<float> out);

/// gradients += in[rows]^T * deltas.
void scatter(const SparseView& in, RowList rows, MatrixView<const float> deltas, MatrixView<float> gradients);

/// sums += each row of `deltas`, in order.
void add_rows(MatrixView<const float> deltas, float* sums);

/// Weights, with their gradients and moments laid out alike.
struct Parameters {
  MatrixView<float> weights;
  float* gradients = nullptr;
  Moments moments;
};

/// Steps the listed rows, and clears their gradients.
void step_rows(const Step& step, const Parameters& parameters, RowList rows);

/// The same for the rows of a number's knots. The rule moves the differences between neighbours, outwards from the
/// middle knot, which stays. That is training on a thermometer code (Gorishniy, Rubachev and Babenko, 2022), where
/// neighbouring values share what they learn, at the price of two look-ups a row.
void step_knots(const Step& step, const Parameters& parameters, const KnotRange& knots);

/// Over a padded length.
float sum_of_squares(std::span<const float> values);

/// target = keep * target + scale * source, over a padded length.
void blend(std::span<float> target, float keep, const float* source, float scale);

}  // namespace spinet::kernels
