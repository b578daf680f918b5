#pragma once

#include <cstdint>
#include <span>

#include "core/matrix.h"
#include "spinet/problem.h"

// One row of stochastic binary units. Rows are padded; what lies past the inputs' end is written as 0.
namespace spinet::kernels {

/// Turns each unit on with probability sigmoid(beta * input). A unit's draw depends on `key` and its place alone.
void draw_units(std::span<const float> inputs, float beta, std::uint64_t key, float* states);

/// sigmoid(input).
void unit_probabilities(std::span<const float> inputs, float* probabilities);

/// Replaces each value x by e^(beta * x), within 2e-7 of that for exponents from -87 to 87.
void exponentiate(std::span<float> values, float beta = 1);

/// The sum of log(1 + e^(beta * input)): the logarithm of the units' partition function.
double sum_softplus(std::span<const float> inputs, float beta = 1);

/// The inner product of two rows.
double inner_product(std::span<const float> a, const float* b);

/// Row i of `bits` holds unit i in many states. Adds to counts[k] in how many of them both units of term k are on.
void count_pairs(MatrixView<const std::uint64_t> bits, std::span<const Term> terms, double* counts);

}  // namespace spinet::kernels
