#pragma once

#include "models/boltzmann/machine.h"
#include "spin/replicas.h"
#include "spinet/boltzmann_options.h"
#include "spinet/problem.h"

namespace spinet::boltzmann {

static_assert(kBlockChains == spin::kLanes);

/// The machine on any graph: a state's weight is exp(the sum of the terms / temperature).
/// Its units are the visible ones, of which none is Gaussian, and then the hidden ones.
class General final : public Machine {
 public:
  /// Has a bias of 0 for each unit, and no links.
  General(Units visible, size_t hidden, UnitStates states, double temperature);
  General(Units visible, const State& state);

  const Units& visible() const override { return units_; }
  size_t hidden() const override { return hidden_; }
  size_t size() const { return units_.size() + hidden_; }
  UnitStates states() const { return states_; }
  double temperature() const { return temperature_; }
  /// The value of a unit that is off; on is 1.
  double off_value() const { return states_ == UnitStates::spin ? -1 : 0; }

  State state() const override;
  Conditional given(std::span<const float> row) const override;

  bool has_closed_form() const override { return hidden_ == 0; }
  void log_weights(MatrixView<const float> rows, double* out) const override;
  void hidden_means(MatrixView<const float> /*rows*/, MatrixView<float> /*out*/) const override {}  // there are none

  double exact_cost() const override;
  double exact_log_partition() const override;
  std::vector<double> exact_means() const override;
  void draw_exactly(Random random, MatrixView<float> rows) const override;

  double sweep_cost() const override;
  std::array<double, kBlockChains> estimate_log_partition(size_t sweeps, Random random) const override;
  std::vector<double> estimate_means(size_t sweeps, Random random) const override;
  void draw(size_t sweeps, Random random, MatrixView<float> rows) const override;

  /// Clamps the known units of `row`, and sums over the rest: adds `share` times the probability that both units of
  /// term k are on to both_on[k]. Returns the logarithm of the summed weights.
  double add_exact_statistics(std::span<const float> row, double share, std::span<double> both_on) const;

  /// Turns such probabilities into the means of the terms' products, whatever the states.
  void to_moments(std::span<double> both_on) const;

  /// Of all the terms, that is each lane's log weight.
  spin::LaneValues sum_over_temperature(std::span<const Term> some, const spin::Replicas& replicas) const;

  /// The bias of each unit in order, and then the links, with i > j. None lies within a group, and two groups
  /// are linked in every pair of their units or in none.
  std::vector<Term> terms;

 private:
  std::vector<kernels::Digit> digits() const;
  /// Fills `table` with each state's probability, and returns log Z.
  double tabulate(AlignedVector<double>& table) const;
  /// The same for the probability that units i and j <= i are both on.
  double tabulate_pairs(Matrix<double>& pairs) const;

  Units units_;
  size_t hidden_ = 0;
  UnitStates states_ = UnitStates::binary;
  double temperature_ = 1;
};

/// For each of a machine's `size` units, the first unit of its group, or itself.
std::vector<std::uint32_t> group_leaders(const Units& visible, size_t size);

}  // namespace spinet::boltzmann
