#include <optional>

#include "data/moments.h"
#include "pipeline/checkpoint.h"
#include "pipeline/streamed_examples.h"
#include "spinet/model.h"
#include "stream/row_stream.h"

namespace spinet {
namespace {

TargetScaling fit_scaling(const TrainingData& training) {
  const TargetValues& targets = training.rows.targets;
  const RowList rows = training.fitted;
  TargetScaling scaling;
  for (size_t t = 0; t < targets.numbers.cols(); ++t) {
    ValueMoments moments;
    for (const size_t row : rows) moments.add(targets.numbers(row, t));
    if (!training.target_moments.empty()) moments = trusted_moments(moments, training.target_moments[t]);
    scaling.means.push_back(moments.mean());
    const double guess = rows.size() == 1 ? std::max(1.0, std::abs(moments.mean())) : 1;  // as for the inputs
    scaling.units.push_back(std::isnormal(moments.variance()) ? std::sqrt(moments.variance()) : guess);
  }
  return scaling;
}

ExampleCoding fit_coding(const Pipeline& pipeline, const TrainingData& training, const DataPlan& plan) {
  const Encoding encoding{.robust = plan.robust, .knots = plan.knots, .all_rows = training.input_moments};
  return {.encoder = Encoder::fit(pipeline.schema, training.rows.frame, training.fitted, encoding),
          .scaling = fit_scaling(training),
          .outputs = pipeline.target.outputs()};
}

DataOutline outline_of(const TrainingInput& input, const TrainOptions& options) {
  const size_t rows = input.stream != nullptr ? input.stream->rows() : input.table.rows();
  return {options.rows.empty() ? rows : options.rows.size(), input.table.columns.size() + input.table.block.cols()};
}

LabelledFrame bind_weighted(const Pipeline& pipeline, const Table& table, std::span<const double> factors,
                            const Run& run) {
  LabelledFrame rows = bind_labelled(pipeline, table, run);
  apply_class_factors(factors, rows.targets);
  return rows;
}

/// A validation or test table.
struct SideTable {
  SideTable(const Table& table, const Pipeline& pipeline, const ExampleCoding& coding, std::span<const double> factors,
            const Run& run)
      : rows(bind_weighted(pipeline, table, factors, run)), encoded(rows, coding) {}

  LabelledFrame rows;
  EncodedTable encoded;
};

}  // namespace

Pipeline FeatureEstimator::train(const FeatureModel& model, const TrainingInput& input, const TrainOptions& options,
                                 const Run& run) {
  const auto* resumed = options.resume == nullptr
                            ? nullptr
                            : static_cast<const FeatureEstimator*>(options.resume->pipeline().estimator.get());
  const State resumed_state = resumed != nullptr ? resumed->predictor().state() : State();
  const State* start = resumed != nullptr ? &resumed_state : nullptr;
  const DataPlan plan = model.plan(options, outline_of(input, options), start);

  Pipeline pipeline;
  const TrainingData training =
      prepare_training(input, options, {.min_word_rows = 2}, plan.folds, plan.validation_share, run, pipeline);
  ExampleCoding coding = resumed != nullptr
                             ? ExampleCoding{resumed->encoder(), resumed->scaling(), pipeline.target.outputs()}
                             : fit_coding(pipeline, training, plan);

  FitJob job{.options = options, .resumed = start, .run = run, .history = pipeline.history};
  std::optional<EncodedTable> in_memory;
  std::optional<StreamedExamples> streamed;
  if (input.stream != nullptr) {
    streamed.emplace(input, training, pipeline, coding, job);
  } else {
    job.train = job.validation = in_memory.emplace(training.rows, coding).examples();
    for (const Split& split : training.splits) job.folds.push_back({split.train, split.validation, split.train.size()});
    job.rows = job.folds[0].epoch_rows;
  }

  std::optional<SideTable> validation;
  if (options.validation != nullptr) {
    const EncodedTable& encoded =
        validation.emplace(*options.validation, pipeline, coding, training.class_factors, run).encoded;
    job.validation = encoded.examples();
    for (Fold& fold : job.folds) fold.validation = encoded.rows();
    pipeline.history.validation_rows = encoded.rows().size();
  }
  std::optional<SideTable> test;
  if (options.test != nullptr) {
    test.emplace(*options.test, pipeline, coding, std::span<const double>(), run);
    job.test = [&test](const Predictor& predictor) { return test->encoded.measure(predictor); };
  }
  job.checkpoints = [&](const Predictor& predictor) {
    return checkpoints_of(input, options, run, [&]() -> Pipeline {
      return {.schema = pipeline.schema,
              .target = pipeline.target,
              .history = pipeline.history,
              .estimator = std::make_unique<FeatureEstimator>(coding.encoder, coding.scaling,
                                                              model.load(predictor.state(), job.shape()))};
    });
  };

  std::unique_ptr<const Predictor> predictor = model.fit(job);
  pipeline.estimator =
      std::make_unique<FeatureEstimator>(std::move(coding.encoder), std::move(coding.scaling), std::move(predictor));
  compare_with_baseline(pipeline, training.rows, run);
  return pipeline;
}

}  // namespace spinet
