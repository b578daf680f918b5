#pragma once

#include <optional>
#include <vector>

#include "pipeline/feature_estimator.h"
#include "pipeline/supervised.h"

namespace spinet {

/// All that turns labelled rows into examples.
struct ExampleCoding {
  Encoder encoder;
  TargetScaling scaling;
  size_t outputs = 0;
};

/// A labelled frame as a model sees it. It borrows from the frame and the coding.
class EncodedTable {
 public:
  enum class Form { expanded, compact };

  /// Weights are divided by their mean, or by `mean_weight` if it is given, so that they leave the learning rate alone.
  EncodedTable(const LabelledFrame& data, const ExampleCoding& coding, Form form = Form::expanded,
               std::optional<double> mean_weight = {});

  const Examples& examples() const { return examples_; }
  RowList rows() const { return rows_; }

  Figures measure(const Predictor& predictor) const;

 private:
  FeatureStore store_;
  Matrix<float> values_;
  std::vector<float> weights_;
  RowList rows_;
  Examples examples_;
};

}  // namespace spinet
