#pragma once

#include <cmath>
#include <span>

#include "kernels/spin_sums.h"
#include "spin/replicas.h"
#include "spinet/problem.h"

namespace spinet::spin {

/// The values of a unit that is off and on.
enum class Units { plus_minus, zero_one };

/// Symmetric couplings and biases: E = -1/2 sum_ij w_ij s_i s_j - sum_i b_i s_i over s = -1 or 1.
/// A coupling stands in the rows of both its spins, once in each, and is never 0.
struct Graph : kernels::FieldRows {
  /// |b_i| + sum_j |w_ij|: no field on the spin is larger.
  double reach(size_t spin) const;

  LaneValues energies(const Replicas& replicas) const { return kernels::sum_energies(*this, replicas.data()); }
};

/// The graph whose energy is -factor times the sum of the terms; for 0/1 units, up to a constant.
/// So with a factor of 1, terms are a Boltzmann machine's weights and, where i equals j, its biases.
Graph make_graph(size_t spins, std::span<const Term> terms, Units units = Units::plus_minus, double factor = 1);

/// The largest number of which every weight and bias is a small multiple, or 0 if there is none.
double common_unit(const Graph& graph);

/// Whether `value` is a whole number, but for rounding.
inline bool is_whole(double value) { return std::abs(value - std::rint(value)) <= 1e-12 * std::abs(value); }

/// a + b, or 0 where only rounding keeps them from cancelling.
inline double add_or_cancel(double a, double b) { return std::abs(a + b) <= 1e-15 * std::abs(a) ? 0 : a + b; }

}  // namespace spinet::spin
