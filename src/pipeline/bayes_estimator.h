#pragma once

#include "models/bayes/classifier.h"
#include "pipeline/pipeline.h"

namespace spinet {

/// Naive Bayes reads a frame as it is, so it has no encoder. Its inputs are the schema's, then the block.
class BayesEstimator final : public Estimator {
 public:
  BayesEstimator(const Schema& schema, bayes::Classifier classifier);

  static Pipeline train(const TrainingInput& input, const TrainOptions& options, const Run& run);
  static std::unique_ptr<const Estimator> load(const Pipeline& pipeline, const State& state);

  void predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const override;
  void predict(MatrixView<const float> inputs, MatrixView<float> outputs) const override;
  State state() const override { return classifier_.state(); }

  const bayes::Classifier& classifier() const { return classifier_; }

  /// They borrow from the frame and from this object.
  std::vector<bayes::Input> inputs_of(const Frame& frame) const;

 private:
  void predict_rows(bayes::Inputs inputs, size_t first, MatrixView<float> out) const;

  std::vector<std::string> names_;
  std::vector<ColumnKind> kinds_;
  bayes::Classifier classifier_;
};

}  // namespace spinet
