#include <optional>

#include "core/threads.h"
#include "data/moments.h"
#include "pipeline/feature_estimator.h"
#include "pipeline/supervised.h"
#include "spinet/model.h"
#include "train/metrics.h"

namespace spinet {
namespace {

TargetScaling fit_scaling(const TargetValues& targets, RowList rows) {
  TargetScaling scaling;
  for (size_t t = 0; t < targets.numbers.cols(); ++t) {
    ValueMoments moments;
    for (const size_t row : rows) moments.add(targets.numbers(row, t));
    scaling.means.push_back(moments.mean());
    const double guess = rows.size() == 1 ? std::max(1.0, std::abs(moments.mean())) : 1;  // as for the inputs
    scaling.units.push_back(std::isnormal(moments.variance()) ? std::sqrt(moments.variance()) : guess);
  }
  return scaling;
}

/// A labelled frame as a model sees it. Weights have a mean of 1, so that they leave the learning rate alone.
class EncodedTable {
 public:
  EncodedTable(const LabelledFrame& data, const Encoder& encoder, const TargetScaling& scaling, size_t outputs)
      : values_(data.frame.rows, scaling.means.size()), weights_(data.targets.weights), rows_(data.targets.rows) {
    double total = 0;
    for (const size_t row : rows_) {
      for (size_t t = 0; t < values_.cols(); ++t) {
        values_(row, t) = static_cast<float>((data.targets.numbers(row, t) - scaling.means[t]) / scaling.units[t]);
      }
      if (!weights_.empty()) total += weights_[row];
    }
    for (float& weight : weights_) weight = total > 0 ? weight * static_cast<double>(rows_.size()) / total : 1;
    examples_ = {encoder.encode(data.frame, 0, data.frame.rows, store_),
                 {outputs, data.targets.classes, values_.view(), scaling.units, weights_}};
  }

  const Examples& examples() const { return examples_; }
  RowList rows() const { return rows_; }

  Figures measure(const Predictor& predictor) const {
    Matrix<float> outputs = padded_matrix(rows_.size(), examples_.answers.outputs);
    parallel_blocks(rows_.size(), kPredictRows, [&](size_t first, size_t count) {
      predictor.predict(examples_.features, rows_.subspan(first, count), outputs.view().slice_rows(first, count));
    });
    Tally tally(examples_.answers);
    tally.add(outputs.view(), rows_);
    return tally.figures();
  }

 private:
  FeatureStore store_;
  Matrix<float> values_;
  std::vector<float> weights_;
  RowList rows_;
  Examples examples_;
};

}  // namespace

Pipeline FeatureEstimator::train(const FeatureModel& model, const Table& data, const TrainOptions& options,
                                 const Run& run) {
  const auto* resumed = options.resume == nullptr
                            ? nullptr
                            : static_cast<const FeatureEstimator*>(options.resume->pipeline().estimator.get());
  const State resumed_state = resumed != nullptr ? resumed->predictor().state() : State();
  const State* start = resumed != nullptr ? &resumed_state : nullptr;
  const size_t rows = options.rows.empty() ? data.rows() : options.rows.size();
  const DataPlan plan = model.plan(options, {rows, data.columns.size() + data.block.cols()}, start);

  Pipeline pipeline;
  const TrainingData training =
      prepare_training(data, options, {.min_word_rows = 2}, plan.folds, plan.validation_share, run, pipeline);
  Encoder encoder = resumed != nullptr ? resumed->encoder()
                                       : Encoder::fit(pipeline.schema, training.rows.frame, training.fitted,
                                                      {plan.robust, plan.knots});
  TargetScaling scaling = resumed != nullptr ? resumed->scaling() : fit_scaling(training.rows.targets, training.fitted);
  const size_t outputs = pipeline.target.outputs();
  const EncodedTable encoded(training.rows, encoder, scaling, outputs);

  FitJob job{encoded.examples(),
             encoded.examples(),
             {},
             training.splits[0].train.size(),
             {},
             options,
             start,
             {},
             run,
             pipeline.history,
             [](const Predictor&) { return Checkpoints(); }};
  for (const Split& split : training.splits) job.folds.push_back({split.train, split.validation, split.train.size()});

  LabelledFrame validation_rows;
  std::optional<EncodedTable> validation;
  if (options.validation != nullptr) {
    validation_rows = bind_labelled(pipeline, *options.validation, run);
    apply_class_factors(training.class_factors, validation_rows.targets);
    job.validation = validation.emplace(validation_rows, encoder, scaling, outputs).examples();
    for (Fold& fold : job.folds) fold.validation = validation->rows();
    pipeline.history.validation_rows = validation->rows().size();
  }
  LabelledFrame test_rows;
  std::optional<EncodedTable> test;
  if (options.test != nullptr) {
    test_rows = bind_labelled(pipeline, *options.test, run);
    test.emplace(test_rows, encoder, scaling, outputs);
    job.test = [&test](const Predictor& predictor) { return test->measure(predictor); };
  }

  std::unique_ptr<const Predictor> predictor = model.fit(job);
  pipeline.estimator = std::make_unique<FeatureEstimator>(std::move(encoder), std::move(scaling), std::move(predictor));
  compare_with_baseline(pipeline, training.rows, run);
  return pipeline;
}

}  // namespace spinet
