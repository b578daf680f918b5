#include "models/mlp/mlp.h"

#include "core/errors.h"
#include "models/mlp/learner.h"

namespace spinet::mlp {
namespace {

/// Trains briefly with each loss that fits, and returns the best on validation.
Loss select_loss(const FitJob& job, Plan plan) {
  const std::vector<Loss> candidates = job.shape().classification
                                           ? std::vector{Loss::cross_entropy, Loss::binary_cross_entropy, Loss::mse}
                                           : std::vector{Loss::mse, Loss::huber, Loss::mae};
  if (job.folds[0].validation.empty()) refuse("--loss auto-select needs validation rows, and there are none");
  plan.loop.epochs = std::min(plan.loop.epochs, std::max<size_t>(3, plan.loop.epochs / 5));
  std::pair<double, Loss> best{std::numeric_limits<double>::infinity(), candidates[0]};
  std::string scores;
  for (const Loss loss : candidates) {
    plan.descent.objective.loss = loss;
    EnsembleLearner learner(job, plan);
    History trial;
    try {
      run_epochs(learner, plan.loop, job.run, trial);
    } catch (const Divergence&) {
      scores += fmt::format(", {} diverged", name_of(loss));
      continue;
    }
    scores += fmt::format(", {} {:.4g}", name_of(loss), learner.best_score());
    if (learner.best_score() < best.first) best = {learner.best_score(), loss};
  }
  job.run.notice(fmt::format("Chose the loss {}. Squared error on validation after {} epochs{}.", name_of(best.second),
                             plan.loop.epochs, scores));
  return best.second;
}

std::unique_ptr<Predictor> fit(const FitJob& job) {
  Plan plan = plan_training(job, given_options(job.options, job.resumed));
  Loss& loss = plan.descent.objective.loss;
  if (loss == Loss::auto_select) loss = select_loss(job, plan);
  EnsembleLearner learner(job, plan);
  plan.loop.after_epoch = [&](Epoch& epoch) {
    if (job.test) epoch.test = job.test(learner.model());
    return true;
  };
  run_epochs(learner, plan.loop, job.run, job.history);
  return std::make_unique<Ensemble>(learner.finish());
}

std::unique_ptr<Predictor> load(const State& state, const ModelShape& shape) {
  return std::make_unique<Ensemble>(Ensemble::load(state, shape));
}

}  // namespace

const FeatureModel kModel{plan_data, fit, load};

}  // namespace spinet::mlp
