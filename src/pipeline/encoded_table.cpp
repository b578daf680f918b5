#include "pipeline/encoded_table.h"

#include "core/threads.h"
#include "train/metrics.h"

namespace spinet {

EncodedTable::EncodedTable(const LabelledFrame& data, const ExampleCoding& coding, Form form,
                           std::optional<double> mean_weight)
    : values_(data.frame.rows, coding.scaling.means.size()), weights_(data.targets.weights), rows_(data.targets.rows) {
  const TargetScaling& scaling = coding.scaling;
  double total = 0;
  for (const size_t row : rows_) {
    for (size_t t = 0; t < values_.cols(); ++t) {
      values_(row, t) = static_cast<float>((data.targets.numbers(row, t) - scaling.means[t]) / scaling.units[t]);
    }
    if (!weights_.empty()) total += weights_[row];
  }
  const double mean = mean_weight.value_or(total / static_cast<double>(rows_.size()));
  for (float& weight : weights_) weight = mean > 0 ? static_cast<float>(weight / mean) : 1;
  examples_ = {coding.encoder.encode_compact(data.frame, store_),
               {.outputs = coding.outputs,
                .classes = data.targets.classes,
                .values = values_.view(),
                .units = scaling.units,
                .weights = weights_}};
  if (form == Form::expanded) examples_.features = coding.encoder.expand(examples_.features, store_);
}

Figures EncodedTable::measure(const Predictor& predictor) const {
  Matrix<float> outputs = padded_matrix(rows_.size(), examples_.answers.outputs);
  parallel_blocks(rows_.size(), kPredictRows, [&](size_t first, size_t count) {
    predictor.predict(examples_.features, rows_.subspan(first, count), outputs.view().slice_rows(first, count));
  });
  Tally tally(examples_.answers);
  tally.add(outputs.view(), rows_);
  return tally.figures();
}

}  // namespace spinet
