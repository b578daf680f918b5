#pragma once

#include "data/encoder.h"
#include "models/feature_model.h"
#include "pipeline/pipeline.h"

namespace spinet {

/// Regression targets are learnt as (value - mean) / unit.
struct TargetScaling {
  std::vector<double> means;
  std::vector<double> units;
};

/// A model of scaled features, between its encoder and its targets' scaling.
class FeatureEstimator final : public Estimator {
 public:
  FeatureEstimator(Encoder encoder, TargetScaling scaling, std::unique_ptr<const Predictor> predictor)
      : encoder_(std::move(encoder)), scaling_(std::move(scaling)), predictor_(std::move(predictor)) {}

  static Pipeline train(const FeatureModel& model, const TrainingInput& input, const TrainOptions& options,
                        const Run& run);
  static std::unique_ptr<const Estimator> load(const FeatureModel& model, const Pipeline& pipeline, const State& state);

  void predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const override;
  void predict(MatrixView<const float> inputs, MatrixView<float> outputs) const override;
  State state() const override;

  const Encoder& encoder() const { return encoder_; }
  const TargetScaling& scaling() const { return scaling_; }
  const Predictor& predictor() const { return *predictor_; }

 private:
  template <class Encode, class Output>
  void predict_rows(const Encode& encode, MatrixView<Output> out) const;

  Encoder encoder_;
  TargetScaling scaling_;
  std::unique_ptr<const Predictor> predictor_;
};

template <const FeatureModel& kModel>
Kind feature_kind(std::string_view name, std::vector<std::string_view> options, std::vector<Task> tasks,
                  decltype(Kind::explainer) explainer = nullptr) {
  return {name,
          std::move(options),
          [](const TrainingInput& input, const TrainOptions& given, const Run& run) {
            return FeatureEstimator::train(kModel, input, given, run);
          },
          [](const Pipeline& pipeline, const State& state) { return FeatureEstimator::load(kModel, pipeline, state); },
          std::move(tasks),
          explainer};
}

}  // namespace spinet
