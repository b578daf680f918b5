#pragma once

#include <vector>

#include "data/split.h"
#include "pipeline/pipeline.h"

// The steps that every supervised kind takes before and after it fits.
namespace spinet {

/// A table bound to a pipeline's columns.
struct LabelledFrame {
  Frame frame;
  TargetValues targets;  ///< Its weights include the class weights.
};

struct TrainingData {
  LabelledFrame rows;
  std::vector<Split> splits;
  std::vector<std::uint32_t> fitted;  ///< The rows that some split trains on. Encoders see only these.
  std::vector<double> class_factors;  ///< From the class weights; empty without them.
};

/// Decides the pipeline's target and schema, or takes them from the resumed model; splits the rows; reports the
/// columns; and starts the history. Rows with a weight of 0 are left out.
TrainingData prepare_training(const Table& data, const TrainOptions& options, const SchemaRules& rules, size_t folds,
                              double validation_share, const Run& run, Pipeline& pipeline);

/// For each class, the number that an item such as "spam=5" gives it. `flag` and its other choice are for messages.
std::vector<std::optional<double>> values_by_class(const TargetSpec& target, std::span<const std::string> items,
                                                   std::string_view flag, std::string_view keyword);

/// Binds a validation or test table, without row weights.
LabelledFrame bind_labelled(const Pipeline& pipeline, const Table& table, const Run& run);

/// Multiplies each row's weight by its class's factor, if there are any.
void apply_class_factors(std::span<const double> factors, TargetValues& targets);

/// Says so where the model does no better than the most common class, or the mean.
void compare_with_baseline(const Pipeline& pipeline, const LabelledFrame& data, const Run& run);

}  // namespace spinet
