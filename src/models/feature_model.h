#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/state.h"
#include "spinet/results.h"
#include "spinet/run.h"
#include "spinet/train_options.h"
#include "train/examples.h"

// What a supervised model over scaled features offers the pipeline.
namespace spinet {

/// The most rows in one call of `Predictor::predict`: their activations stay in the cache.
inline constexpr size_t kPredictRows = 96;

class Predictor {
 public:
  virtual ~Predictor() = default;

  /// Writes probabilities, or standardised values, to the padded rows of `out`. Runs on the calling thread.
  virtual void predict(const Features& features, RowList rows, MatrixView<float> out) const = 0;
  virtual State state() const = 0;
};

/// The sizes of a model's two ends.
struct ModelShape {
  size_t dense_inputs = 0;
  size_t sparse_inputs = 0;
  size_t outputs = 0;
  bool classification = true;
};

/// What a model asks of the pipeline before it sees the features.
struct DataPlan {
  bool robust = false;  ///< Scale numbers by their quartiles and clip them softly, rather than standardise them.
  size_t knots = 0;     ///< The most knots for each number.
  size_t folds = 1;
  double validation_share = 0;  ///< Of the rows, in each fold.
};

struct Fold {
  RowList train;
  RowList validation;  ///< May be empty.
};

struct FitJob {
  Examples train;
  Examples validation;  ///< The same as `train`, unless a validation file was given.
  std::vector<Fold> folds;
  const TrainOptions& options;
  const State* resumed = nullptr;
  std::function<Figures(const Predictor&)> test;  ///< Empty without test rows.
  const Run& run;
  History& history;

  ModelShape shape() const {
    return {train.features.dense_cols(), train.features.sparse.cols, train.answers.outputs,
            train.answers.is_classification()};
  }
};

/// What is known of the data before it is encoded.
struct DataOutline {
  size_t rows = 0;
  size_t columns = 0;
};

struct FeatureModel {
  DataPlan (*plan)(const TrainOptions& options, const DataOutline& data, const State* resumed);
  std::unique_ptr<Predictor> (*fit)(const FitJob& job);
  /// Refuses a state that does not have this shape.
  std::unique_ptr<Predictor> (*load)(const State& state, const ModelShape& shape);
};

}  // namespace spinet
