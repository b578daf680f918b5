#pragma once

#include <memory>
#include <span>
#include <string>

#include "core/function_ref.h"
#include "pipeline/pipeline.h"
#include "spinet/explain.h"

namespace spinet {

/// A place in the user's data: an input of the schema, or the block, which counts on after those.
struct DataPlace {
  size_t input = 0;
  size_t item = 0;  ///< A word of a text, or a column of the block.
};

/// "age", a word, or "pixel 17".
std::string name_of_place(const Schema& schema, DataPlace place);

/// Looks into a model whose answer is a sum of parts.
class Explainer {
 public:
  /// A parameter, with a value for each output. `salience` ranks it for each output; it is empty for a bias or a prior.
  struct Parameter {
    FunctionRef<std::string()> name;
    std::span<const double> values;
    std::span<const double> salience;
    FunctionRef<std::string(size_t output)> finding;  ///< Its name among an output's top features.
  };

  virtual ~Explainer() = default;

  /// Calls `visit` with the parts of one row's score for output `chosen`, less that for `rival` if there are classes.
  virtual void weigh(const Frame& frame, size_t row, size_t chosen, size_t rival,
                     FunctionRef<void(DataPlace, double)> visit) const = 0;

  virtual void for_each_parameter(FunctionRef<void(const Parameter&)> visit) const = 0;
};

/// Refuses a model that has none.
std::unique_ptr<Explainer> explainer_of(const Model& model);

/// The `count` largest reasons for a frame's row, whose answer stands in row `at`.
Reasons explain_row(const Explainer& explainer, const Schema& schema, const Frame& frame, size_t row,
                    const Predictions& answers, size_t at, size_t count);

std::unique_ptr<Explainer> explain_bayes(const Pipeline& pipeline);
std::unique_ptr<Explainer> explain_linear(const Pipeline& pipeline);

}  // namespace spinet
