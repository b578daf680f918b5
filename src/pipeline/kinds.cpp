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

std::span<const Kind> all_kinds() {
  using enum Task;
  static const std::vector<Kind> kinds{
      feature_kind<mlp::kModel>("mlp",
                                {"recipe",
                                 "effort",
                                 "hidden",
                                 "activation",
                                 "init",
                                 "ensemble",
                                 "loss",
                                 "optimizer",
                                 "learning-rate",
                                 "schedule",
                                 "momentum",
                                 "batch-size",
                                 "epochs",
                                 "l2",
                                 "weight-decay",
                                 "dropout",
                                 "class-weight",
                                 "validation",
                                 "validation-split",
                                 "patience",
                                 "checkpoint-every"},
                                {classification, regression}),
      {"bayes",
       {"distribution", "priors", "smoothing", "variance-floor", "bins", "binarize", "class-weight"},
       BayesEstimator::train,
       BayesEstimator::load,
       {classification},
       explain_bayes},
      feature_kind<linear::kPerceptron>("perceptron",
                                        {"recipe", "form", "learning-rate", "epochs", "class-weight", "validation",
                                         "validation-split", "patience", "checkpoint-every"},
                                        {classification}, explain_linear),
      feature_kind<linear::kDelta>(
          "delta",
          {"recipe", "activation", "init", "loss", "learning-rate", "schedule", "epochs", "target-error",
           "class-weight", "validation", "validation-split", "patience", "checkpoint-every"},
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
