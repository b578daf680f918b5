#pragma once

#include <vector>

#include "core/random.h"
#include "core/team.h"
#include "models/mlp/backprop.h"
#include "models/mlp/sparse_updater.h"
#include "train/schedule.h"
#include "train/update_rule.h"

namespace spinet::mlp {

/// Factors on the learning rate.
struct RateFactors {
  double all = 1;
  std::vector<double> layers;  ///< Empty for all 1.
  double sparse = 1;
  double knots = 1;  ///< On top of `sparse`.
};

struct Descent {
  Objective objective;
  UpdateRule rule;
  size_t batch_size = 1;
  RateFactors rates;
  size_t batch_shares = 1;  ///< The ranks that each take a part of every batch.
  double selection = 0;     ///< The pull of each step on the weights of numeric inputs, as a share of the rate.
};

/// Mini-batch gradient descent on one network. A step allocates nothing. It has two phases, each split among threads
/// in a way that changes no sum: the passes, by rows of the batch; then the updates, by blocks of weights.
class Trainer {
 public:
  /// `network` and `examples` must outlive it. Each window may replace the examples, and a batch may span several.
  Trainer(Network& network, const Examples& examples, size_t epoch_rows, const Descent& descent, Random random,
          size_t threads);

  void begin_epoch();
  void begin_window(size_t number, RowList rows);
  /// As `Learner::advance`.
  const LossSums& advance(double until, const RateSchedule& schedule, double elapsed);
  LossSums measure(RowList rows);
  /// Starts afresh after the network's weights were replaced.
  void restart();
  /// Goes on after they were adjusted.
  void notice_weights() { backprop_.transpose_all(); }
  /// Between two windows.
  void transfer(Archive& archive);

 private:
  struct Task {
    enum class Kind { weights, bias, sparse };
    Kind kind;
    size_t layer = 0;
    kernels::WeightBlock block;
    size_t end_col = 0;
  };

  struct LayerState {
    MomentStore weight_moments;
    MomentStore bias_moments;
    AlignedVector<float> pending;  // the gradient of a batch that takes several passes
    AlignedVector<float> bias_gradient;
  };

  std::vector<std::pair<Task, size_t>> list_tasks() const;
  void plan_tasks(size_t threads);
  void learn_from(RowList rows, RowList upcoming, double rate);
  void allow_split_batches();
  void select_inputs(double rate);
  void run_passes(const Backprop::Batch& batch);
  void run_task(const Task& task, size_t thread, RowList rows, const kernels::Step* step);

  Network* network_;
  const Answers* answers_;
  Descent descent_;
  Random random_;
  size_t epoch_rows_;
  std::span<const KnotRange> knots_;
  std::vector<std::uint32_t> order_;
  size_t pass_rows_;
  Backprop backprop_;
  SparseUpdater sparse_;
  std::vector<LayerState> states_;
  std::vector<std::vector<Task>> thread_tasks_;
  Team team_;
  size_t position_ = 0;    // in the window
  size_t rows_left_ = 0;   // in the epoch
  size_t batch_rows_ = 0;  // of the batch in hand,
  size_t batch_left_ = 0;  // and how many of them are still to come
  bool is_split_ = false;  // whether that batch takes several passes
  size_t steps_ = 0;
  Random noise_;
  LossSums sums_;
};

}  // namespace spinet::mlp
