#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/function_ref.h"
#include "core/state.h"
#include "data/schema.h"
#include "data/target.h"
#include "pipeline/training_input.h"
#include "spinet/results.h"
#include "spinet/train_options.h"

namespace spinet {

struct Pipeline;

using BatchWork = FunctionRef<void(const Table&)>;
/// Hands each batch of an input to the work, in order.
using Batches = FunctionRef<void(BatchWork)>;

/// A fitted model with its own encoder: all that lies between a frame and the answers.
class Estimator {
 public:
  virtual ~Estimator() = default;

  /// Writes the probabilities or values of `count` rows from `first` on, to rows `at` and on of `out`.
  /// It runs on the calling thread.
  virtual void predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const = 0;
  /// The same from raw numbers: a column for each input, then the block's.
  virtual void predict(MatrixView<const float> inputs, MatrixView<float> outputs) const = 0;

  virtual State state() const = 0;

  /// Unless overridden, compares the answers with the rows' targets. `pipeline` is the one that holds this.
  virtual Evaluation evaluate(const Pipeline& pipeline, Batches batches, size_t memory, const Run& run) const;
  /// See Model::features and Model::listings.
  virtual std::vector<std::string> features(const Pipeline& /*pipeline*/) const { return {}; }
  virtual std::vector<Listing> listings(const Pipeline& /*pipeline*/) const { return {}; }
};

class Explainer;
struct Kind;

/// What a Model is.
struct Pipeline {
  const Kind* kind = nullptr;
  Schema schema;
  TargetSpec target;
  History history;
  std::unique_ptr<const Estimator> estimator;
  std::string checkpoint;  ///< The bytes of a Checkpoint; empty in a finished model.
};

/// A kind of model.
struct Kind {
  std::string_view name;
  /// The names of the options that it uses, from `options_of(TrainOptions&)`, and "validation" if it takes a file.
  std::vector<std::string_view> options;
  /// Fills everything but `kind`.
  Pipeline (*train)(const TrainingInput& input, const TrainOptions& options, const Run& run);
  /// `pipeline` has all but its estimator. Refuses a state that does not fit it.
  std::unique_ptr<const Estimator> (*load)(const Pipeline& pipeline, const State& state);
  /// The tasks that it learns from a target; none for an unsupervised kind.
  std::vector<Task> tasks;
  /// Null for a model that is no sum of parts. The result borrows from the pipeline.
  std::unique_ptr<Explainer> (*explainer)(const Pipeline& pipeline) = nullptr;
  /// Whether its files are read with `ReadOptions::as_bits`.
  bool reads_bits = false;
};

/// `Kind::train` for a kind that is never streamed.
template <auto kTrain>
Pipeline train_in_memory(const TrainingInput& input, const TrainOptions& options, const Run& run) {
  return kTrain(input.table, options, run);
}

std::span<const Kind> all_kinds();

/// Refuses an unknown name, listing the known ones.
const Kind& find_kind(std::string_view name);

/// The targets, then every other column.
std::vector<ColumnSummary> describe_columns(const Pipeline& pipeline);

/// Room for the answers to `rows` rows.
Predictions blank_predictions(const TargetSpec& target, size_t rows);

/// The rows that one thread predicts at a time.
inline constexpr size_t kPredictedAtOnce = 384;

/// The answers for a frame's rows from `first` on, in parallel.
Predictions predict_frame(const Pipeline& pipeline, const Frame& frame, size_t first = 0, size_t count = SIZE_MAX);

/// Adds all that a model knows about its files to `options`.
ReadOptions read_options_for(const Pipeline& pipeline, const ReadOptions& options);

void write_model(const Pipeline& pipeline, FunctionRef<void(std::string_view)> write);
/// `name` is for messages.
Pipeline read_model(std::string_view bytes, std::string_view name);

}  // namespace spinet
