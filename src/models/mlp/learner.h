#pragma once

#include <vector>

#include "models/mlp/ensemble.h"
#include "models/mlp/recipe.h"
#include "train/metrics.h"

namespace spinet::mlp {

/// Trains one net on each of the job's folds, side by side. Their held-out rows together choose one best epoch.
class EnsembleLearner final : public Learner {
 public:
  EnsembleLearner(const FitJob& job, const Plan& plan);

  void begin_epoch(size_t number) override;
  void begin_window(size_t number) override;
  double advance(double until, const RateSchedule& schedule, double elapsed) override;
  std::optional<double> end_epoch(Epoch& epoch) override;
  double training_loss(size_t rows) override;
  void save(Copy copy) override;
  void restore(Copy copy) override;
  size_t average(const Feed& feed) override;
  void transfer(Archive& archive) override;

  /// The model as it stands.
  const Ensemble& model() const { return model_; }
  /// The model to keep, calibrated on the held-out rows if the plan says so.
  Ensemble finish();
  /// The lowest validation score of any epoch.
  double best_score() const { return best_score_; }

 private:
  /// Leaves each net's prepared logits for its held-out rows in `held_out_`.
  void predict_held_out();
  LossSums total_loss() const;

  const FitJob& job_;
  Plan plan_;
  Ensemble model_;
  std::vector<Trainer> trainers_;
  std::vector<LossSums> losses_;
  std::vector<Network> best_;
  std::vector<Network> before_epoch_;
  std::vector<Matrix<float>> held_out_;
  double best_score_ = std::numeric_limits<double>::infinity();
};

}  // namespace spinet::mlp
