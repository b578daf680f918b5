#pragma once

#include "kernels/packed_matrix.h"
#include "models/boltzmann/machine.h"

namespace spinet::boltzmann {

/// Gibbs chains of a restricted machine, one in each padded row.
struct ChainRows {
  MatrixView<float> visible;
  MatrixView<float> inputs;  ///< Of the hidden units, from `visible`. They alone decide the next sweep.
  size_t first = 0;          ///< The number of the first chain, which keys its random stream.
  bool busy = false;         ///< Whether they are many, and their hidden units often on.

  ChainRows slice(size_t row, size_t count) const {
    return {visible.slice_rows(row, count), inputs.slice_rows(row, count), first + row, busy};
  }
};

/// Owns such rows.
struct ChainStore {
  ChainStore(size_t count, size_t visible_units, size_t hidden_units)
      : visible(padded_matrix(count, visible_units)), inputs(padded_matrix(count, hidden_units)) {}
  ChainRows rows() { return {visible.view(), inputs.view()}; }

  Matrix<float> visible;
  Matrix<float> inputs;
};

/// The restricted machine: a state's weight is exp(b.v + c.h + v W h - sum of precision_i v_i^2 / 2).
/// At an inverse temperature beta below 1, that exponent is mixed with the one of independent units which have
/// `base_bias` and a precision of 1: the start of every annealing (Salakhutdinov and Murray, 2008).
class Restricted final : public Machine {
 public:
  /// Every weight and bias is 0.
  Restricted(Units visible, size_t hidden);
  Restricted(Units visible, const State& state);

  const Units& visible() const override { return units_; }
  size_t hidden() const override { return weights.cols(); }
  State state() const override;
  Conditional given(std::span<const float> row) const override;

  bool has_closed_form() const override { return true; }
  void log_weights(MatrixView<const float> rows, double* out) const override;
  void hidden_means(MatrixView<const float> rows, MatrixView<float> out) const override;

  double exact_cost() const override;
  double exact_log_partition() const override;
  std::vector<double> exact_means() const override;
  void draw_exactly(Random random, MatrixView<float> rows) const override;

  double sweep_cost() const override;
  std::array<double, kBlockChains> estimate_log_partition(size_t sweeps, Random random) const override;
  std::vector<double> estimate_means(size_t sweeps, Random random) const override;
  void draw(size_t sweeps, Random random, MatrixView<float> rows) const override;

  /// The hidden units' inputs from visible states, and the other way round.
  void up(MatrixView<const float> states, MatrixView<float> inputs) const;
  void down(MatrixView<const float> states, MatrixView<float> inputs) const;

  /// Draws the hidden units and then the visible ones. Returns the latter's inputs, which last until the thread's
  /// next sweep. The caller brings the chains' inputs up to date.
  MatrixView<const float> redraw(const ChainRows& chains, double beta, Random random) const;
  void sweep(const ChainRows& chains, double beta, Random random) const;

  /// Of a visible state with the hidden units summed out: minus its free energy.
  double log_weight(const float* state, const float* hidden_inputs, double beta = 1) const;
  /// log p(state | hidden), where the hidden units give these inputs.
  double log_conditional(const float* state, const float* visible_inputs) const;

  kernels::PackedMatrix weights;  ///< Visible x hidden.
  kernels::PackedMatrix transposed;
  AlignedVector<float> visible_bias;
  AlignedVector<float> hidden_bias;
  AlignedVector<float> base_bias;
  std::vector<float> precisions;    ///< Of the Gaussian units.
  std::vector<float> chain_inputs;  ///< Of the persistent chains, kept so that training can go on.

 private:
  // One row of the visible layer, from its inputs.
  double visible_log_sum(const float* inputs, double beta = 1) const;
  void visible_means(const float* inputs, float* means) const;
  void draw_visible(const float* inputs, double beta, Random& random, float* state) const;
  double precision_at(size_t gaussian, double beta) const { return 1 - beta + beta * precisions[gaussian]; }
  double squares(const float* state, double beta) const;

  bool sums_over_hidden() const;
  /// Calls `visit(place, state, inputs)` for the numbered states of the smaller layer, with the other layer's inputs.
  template <class Visit>
  void visit_states(std::span<const size_t> numbers, const Visit& visit) const;
  AlignedVector<double> layer_log_weights() const;

  Units units_;
};

}  // namespace spinet::boltzmann
