#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/function_ref.h"
#include "core/state.h"
#include "spinet/results.h"
#include "spinet/run.h"
#include "spinet/train_options.h"
#include "train/examples.h"
#include "train/loop.h"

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
  RowList train;          ///< Of the rows at hand.
  RowList validation;     ///< May be empty.
  size_t epoch_rows = 0;  ///< That it trains on, in all of this rank's windows.
};

struct FitJob {
  Examples train;  ///< The rows at hand: the feed's present window, or before the first a sample that all ranks share.
  Examples validation;
  std::vector<Fold> folds;
  size_t rows = 0;  ///< That the first fold trains on, in all windows and ranks.
  Feed feed;
  const TrainOptions& options;
  const State* resumed = nullptr;
  std::function<Figures(const Predictor&)> test;  ///< Empty without test rows.
  const Run& run;
  History& history;
  /// Gives the checkpoints of a loop that trains `model`.
  std::function<Checkpoints(const Predictor& model)> checkpoints;

  /// Runs the epochs that count: with test figures and checkpoints of `model`, until `is_done` says so of one.
  void run_loop(Learner& learner, const Predictor& model, LoopOptions loop, FunctionRef<bool()> is_done) const {
    loop.after_epoch = [&](Epoch& epoch) {
      if (test) epoch.test = test(model);
      return !is_done();
    };
    loop.checkpoints = checkpoints(model);
    run_epochs(learner, loop, run, history);
  }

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
