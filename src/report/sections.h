#pragma once

#include "pipeline/supervised.h"
#include "report/page.h"
#include "spinet/model.h"
#include "spinet/report.h"

namespace spinet::report {

/// A supervised model's answers beside the truth.
struct Judged {
  const Pipeline& pipeline;
  const Table& table;
  LabelledFrame data;
  Predictions answers;
};

struct Importance {
  size_t input = 0;  ///< Past the schema's inputs, a column of the block.
  double rise = 0;
};

/// How much worse the answers get when one column is shuffled (Breiman, 2001), most first: the rise in the Brier
/// score, or the fall in R^2. Empty for images, and where there are too many columns.
std::vector<Importance> measure_importance(const Judged& judged, const Run& run);

void add_classification(Page& page, const Judged& judged, const Evaluation& evaluation);
void add_regression(Page& page, const Judged& judged);
void add_mistakes(Page& page, const Judged& judged, std::span<const Importance> importance);

/// Each row is one unit's weights, on its own scale.
void add_weight_pictures(Page& page, const Matrix<float>& weights, std::span<const size_t> shape,
                         const std::string& note);

void add_memory(Page& page, const Model& model, const Table* data, const Run& run);
void add_machine(Page& page, const Model& model, const Table* data, const Run& run);

}  // namespace spinet::report
