#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.h"
#include "core/text.h"
#include "models/mlp/mlp.h"
#include "pipeline/feature_estimator.h"

namespace spinet {

const Kind& find_kind(std::string_view name) {
  static const std::vector<Kind> kinds{
      feature_kind<mlp::kModel>("mlp", {"recipe",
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
                                        "patience"}),
  };
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds) {
    if (kind.name == fold_case(name)) return kind;
    names.push_back(kind.name);
  }
  refuse("expected one of the models {}, got '{}'", fmt::join(names, ", "), name);
}

}  // namespace spinet
