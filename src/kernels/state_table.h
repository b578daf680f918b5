#pragma once

#include <span>

#include "core/matrix.h"

// Tables with an entry for every state of some 0/1 units, in double precision. Each is built or folded one digit of
// the state's number at a time, so the work is a few operations a state, however many pairs of units there are.
namespace spinet::kernels {

/// One digit of a state's number: a lone unit, or consecutive units of which exactly one is on.
struct Digit {
  size_t first = 0;
  size_t units = 1;

  size_t radix() const { return units == 1 ? 2 : units; }
  /// Only a lone unit has a value, 0, that turns nothing on.
  bool turns_on(size_t value) const { return units > 1 || value == 1; }
  size_t unit(size_t value) const { return units == 1 ? first : first + value; }
};

/// Writes the sum of terms(i, j) x_i x_j over j <= i for each state x. The first digit is the least significant.
void tabulate(std::span<const Digit> digits, MatrixView<const double> terms, std::span<double> table);

/// Turns the logarithms of weights into probabilities, and returns the logarithm of the weights' sum.
double normalize(std::span<double> table);

/// Writes the probability that units i and j <= i are both on to pairs(i, j), except within a digit. Uses the table up.
void fold_pairs(std::span<const Digit> digits, std::span<double> probabilities, MatrixView<double> pairs);

}  // namespace spinet::kernels
