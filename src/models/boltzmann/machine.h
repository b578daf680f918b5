#pragma once

#include <array>
#include <memory>

#include "core/random.h"
#include "core/state.h"
#include "models/boltzmann/units.h"

namespace spinet::boltzmann {

/// Chains that run together, on one thread.
inline constexpr size_t kBlockChains = 32;

/// The most states that are summed one by one.
inline constexpr double kMostStates = 1 << 24;

class Machine;

/// What is left of a machine once some visible units are known.
struct Conditional {
  std::unique_ptr<Machine> machine;    ///< Of the unknown visible units, and all the hidden ones.
  std::vector<std::uint32_t> unknown;  ///< Their places in the row.
  double log_weight = 0;               ///< The share of the known units alone.
};

/// A distribution over visible and hidden units, in which a state's probability is its weight divided by Z.
/// Costs are rough nanoseconds, from sizes alone: they choose between methods, and must not depend on a clock.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual const Units& visible() const = 0;
  virtual size_t hidden() const = 0;
  virtual State state() const = 0;

  virtual Conditional given(std::span<const float> row) const = 0;

  /// Whether the two calls below work: the hidden units of a complete row can be summed out by a formula.
  virtual bool has_closed_form() const = 0;
  virtual void log_weights(MatrixView<const float> rows, double* out) const = 0;
  virtual void hidden_means(MatrixView<const float> rows, MatrixView<float> out) const = 0;

  /// Of a sum over all states; infinite where there are too many.
  virtual double exact_cost() const = 0;
  virtual double exact_log_partition() const = 0;
  /// The visible units' means, then the hidden ones'.
  virtual std::vector<double> exact_means() const = 0;
  virtual void draw_exactly(Random random, MatrixView<float> rows) const = 0;

  /// Of one Gibbs sweep of one chain.
  virtual double sweep_cost() const = 0;
  /// Runs of annealed importance sampling (Neal, 2001): the logarithms of unbiased estimates of Z.
  virtual std::array<double, kBlockChains> estimate_log_partition(size_t sweeps, Random random) const = 0;
  virtual std::vector<double> estimate_means(size_t sweeps, Random random) const = 0;
  /// Fills at most kBlockChains rows, each from its own chain.
  virtual void draw(size_t sweeps, Random random, MatrixView<float> rows) const = 0;
};

/// The inverse temperature after `done` of `sweeps` sweeps of annealing. It lingers near 1, where chains mix slowly.
inline double annealed_beta(size_t done, size_t sweeps) {
  const double left = done < sweeps ? 1 - static_cast<double>(done) / static_cast<double>(sweeps) : 0;
  return 1 - left * left;
}

/// `count` independent draws of an index from a table of probabilities, which is used up.
std::vector<size_t> draw_indices(std::span<double> probabilities, size_t count, Random& random);

}  // namespace spinet::boltzmann
