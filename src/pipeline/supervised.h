#pragma once

#include <optional>
#include <vector>

#include "data/split.h"
#include "data/target_binder.h"
#include "pipeline/pipeline.h"

// The steps that every supervised kind takes before and after it fits.
namespace spinet {

/// A table bound to a pipeline's columns.
struct LabelledFrame {
  Frame frame;
  TargetValues targets;  ///< Its weights include the class weights.
};

/// Of a stream, the rows are its sample's, and the splits hold none of them out.
struct TrainingData {
  LabelledFrame rows;
  double validation_share = 0;  ///< Of the rows, in each part.
  size_t held_out_parts = 1;    ///< Further splits share these.
  std::vector<Split> splits;
  std::vector<std::uint32_t> fitted;         ///< The rows that some split trains on. Encoders see only these.
  std::vector<double> class_factors;         ///< From the class weights; empty without them.
  std::optional<double> mean_weight;         ///< Of a stream's rows, with those factors.
  std::vector<ValueMoments> input_moments;   ///< Of a stream's rows, for each input of a new schema.
  std::vector<ValueMoments> target_moments;  ///< Likewise, for each target of a regression.
};

/// Decides the pipeline's target and schema, or takes them from the resumed model; splits the rows; reports the
/// columns; and starts the history. Rows with a weight of 0 are left out.
TrainingData prepare_training(const TrainingInput& input, const TrainOptions& options, SchemaRules rules, size_t folds,
                              double validation_share, const Run& run, Pipeline& pipeline);

/// The targets of some of the training rows, with the class factors. Those with a weight of 0 are left out.
TargetValues training_targets(TargetBinder& binder, const Table& part, const TrainOptions& options,
                              std::span<const double> factors);

/// Visits this rank's batches of a stream, each with its bound rows.
void for_each_labelled_batch(const TrainingInput& input, const TrainingData& training, const Pipeline& pipeline,
                             const TrainOptions& options, const Run& run,
                             FunctionRef<void(const Table&, const LabelledFrame&)> visit);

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
