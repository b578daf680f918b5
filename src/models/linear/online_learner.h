#pragma once

#include <optional>

#include "core/random.h"
#include "models/linear/units.h"
#include "train/loop.h"

namespace spinet::linear {

/// Learning from one example at a time, in a new random order each epoch. A rule supplies the step.
class OnlineLearner : public Learner {
 public:
  /// Starts from the resumed model's weights, or from zero.
  explicit OnlineLearner(const FitJob& job);

  /// Runs the epochs, until `is_done` says so of one. Leaves the result in `model_`.
  void train(const LoopOptions& loop, FunctionRef<bool()> is_done);

  void begin_epoch(size_t number) override;
  void begin_window(size_t number) override;
  double advance(double until, const RateSchedule& schedule, double elapsed) override;
  std::optional<double> end_epoch(Epoch& epoch) override;
  double training_loss(size_t rows) override;
  void save(Copy copy) override;
  void restore(Copy copy) override;
  size_t average(const Feed& feed) override;
  void transfer(Archive& archive) override;

  /// The lowest validation score of any epoch.
  double best_score() const { return best_score_; }

 protected:
  /// The loss of an example whose sums are `sums`, which is padded.
  virtual double loss_of(std::uint32_t row, const float* sums) = 0;
  /// Takes one step, and returns the loss before it. `rate` includes the row's weight.
  virtual double learn(const Example& example, const float* sums, float rate) = 0;
  /// Adds the rule's own figures, and puts in `model_` the weights that it would answer with now.
  virtual void publish(Epoch& epoch) = 0;

  RowList rows_at_hand() const { return job_.folds[0].train; }
  /// The mean loss of some weights on the first of those.
  double mean_loss(const Units& units, size_t rows = SIZE_MAX);
  void transfer_units(Archive& archive, std::optional<Units>& units) const;

  const FitJob& job_;
  LinearModel model_;
  Units units_;

 private:
  std::vector<std::uint32_t> order_;
  size_t position_ = 0;
  double loss_ = 0;
  double weight_ = 0;
  double best_score_ = std::numeric_limits<double>::infinity();
  std::optional<Units> best_;
  std::optional<Units> before_epoch_;
};

/// The plan of both linear models: plain scaling keeps them linear in the user's columns, and every row trains.
DataPlan plan_linear_data(const TrainOptions& options, const DataOutline& data, const State* resumed);

std::unique_ptr<Predictor> load_linear(const State& state, const ModelShape& shape);

/// The options of the epoch loop that the two rules share.
LoopOptions linear_loop(const FitJob& job, double default_rate, Schedule default_schedule);

}  // namespace spinet::linear
