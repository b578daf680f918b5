#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.h"
#include "core/text.h"
#include "models/linear/linear.h"
#include "models/mlp/mlp.h"
#include "pipeline/bayes_estimator.h"
#include "pipeline/boltzmann_estimator.h"
#include "pipeline/explainer.h"
#include "pipeline/feature_estimator.h"
#include "pipeline/hopfield_estimator.h"

namespace spinet {
namespace {

/// Adds the options of every supervised model that trains in epochs.
std::vector<std::string_view> with_epoch_options(std::vector<std::string_view> own) {
  own.insert(own.end(), {"recipe", "learning-rate", "epochs", "class-weight", "validation", "validation-split",
                         "patience", "checkpoint-every"});
  return own;
}

}  // namespace

std::span<const Kind> all_kinds() {
  using enum Task;
  static const std::vector<Kind> kinds{
      feature_kind<mlp::kModel>(
          "mlp",
          with_epoch_options({"effort", "hidden", "activation", "init", "ensemble", "loss", "optimizer", "schedule",
                              "momentum", "batch-size", "l2", "weight-decay", "dropout"}),
          {classification, regression}),
      {.name = "bayes",
       .options = {"distribution", "priors", "smoothing", "variance-floor", "bins", "binarize", "class-weight"},
       .train = BayesEstimator::train,
       .load = BayesEstimator::load,
       .tasks = {classification},
       .explainer = explain_bayes},
      feature_kind<linear::kPerceptron>("perceptron", with_epoch_options({"form"}), {classification}, explain_linear),
      feature_kind<linear::kDelta>("delta",
                                   with_epoch_options({"activation", "init", "loss", "schedule", "target-error"}),
                                   {classification, regression}, explain_linear),
      hopfield_kind(),
      boltzmann_kind(),
      rbm_kind(),
  };
  return kinds;
}

const Kind& find_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Kind& kind : all_kinds()) {
    if (kind.name == fold_case(name)) return kind;
    names.push_back(kind.name);
  }
  refuse("expected one of the models {}, got '{}'", fmt::join(names, ", "), name);
}

}  // namespace spinet
