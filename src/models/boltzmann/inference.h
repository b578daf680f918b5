#pragma once

#include <optional>

#include "models/boltzmann/machine.h"

// Questions to a trained machine of either kind. Each is answered exactly where that is affordable.
namespace spinet::boltzmann {

struct Estimate {
  double value = 0;
  std::optional<double> error;  ///< One standard error. Unset for an exact value.
};

/// log Z by annealed importance sampling, with longer runs until the error is small or `budget` is spent.
Estimate estimate_log_partition(const Machine& machine, double budget, Random random);

Estimate log_partition(const Machine& machine, Random random);

struct Likelihood {
  std::vector<double> rows;  ///< The log-probability of each row's known values.
  Estimate mean;
  Estimate log_partition;
};

Likelihood log_likelihood(const Machine& machine, const Samples& samples, const Estimate& log_z, Random random);

/// Of `log_likelihood` with an exact log Z.
double likelihood_cost(const Machine& machine, const Samples& samples);

/// Replaces the unknown values of `row` by their means given the known ones, and writes the hidden units' means to
/// `hidden` unless that is empty. Returns whether they are exact.
bool infer_means(const Machine& machine, std::span<float> row, std::span<float> hidden, Random random);

/// The hidden units' means, to padded rows. It runs on the calling thread.
void hidden_features(const Machine& machine, const Samples& samples, MatrixView<float> out);

/// Independent rows that agree with the known values of `clamped`. With `sweeps`, always from Gibbs chains.
Matrix<float> draw_rows(const Machine& machine, std::span<const float> clamped, size_t count,
                        std::optional<size_t> sweeps, Random random);

}  // namespace spinet::boltzmann
