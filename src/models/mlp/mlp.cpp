#include "models/mlp/mlp.h"

#include "models/mlp/learner.h"
#include "train/loss_selection.h"

namespace spinet::mlp {
namespace {

std::unique_ptr<Predictor> fit(const FitJob& job) {
  Plan plan = plan_training(job, given_options(job.options, job.resumed));
  Loss& loss = plan.descent.objective.loss;
  if (loss == Loss::auto_select) {
    loss = select_loss(job.shape().classification, !job.folds[0].validation.empty(), plan.loop, job.run,
                       [&](Loss candidate, const LoopOptions& brief) {
                         Plan tried = plan;
                         tried.descent.objective.loss = candidate;
                         EnsembleLearner learner(job, tried);
                         History trial;
                         run_epochs(learner, brief, job.run, trial);
                         return learner.best_score();
                       });
  }
  EnsembleLearner learner(job, plan);
  job.run_loop(learner, learner.model(), plan.loop, [] { return false; });
  return std::make_unique<Ensemble>(learner.finish());
}

std::unique_ptr<Predictor> load(const State& state, const ModelShape& shape) {
  return std::make_unique<Ensemble>(Ensemble::load(state, shape));
}

}  // namespace

const FeatureModel kModel{plan_data, fit, load};

}  // namespace spinet::mlp
