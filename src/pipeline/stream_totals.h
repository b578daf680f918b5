#pragma once

#include <vector>

#include "data/survey.h"
#include "pipeline/pipeline.h"

namespace spinet {

/// What one pass over a stream finds in its rows that have a target and a weight above 0, on all ranks.
struct StreamTotals {
  std::vector<double> rows;           ///< Of each class. A regression has one.
  std::vector<double> weights;        ///< Likewise.
  std::vector<ValueMoments> targets;  ///< Of a regression.
  std::vector<ColumnSurvey> surveys;
};

/// `draft` says which columns to survey, and as what.
StreamTotals total_stream(const RowStream& stream, const TargetSpec& target, const Schema& draft,
                          const TrainOptions& options, const Run& run);

}  // namespace spinet
