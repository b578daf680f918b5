#include "pipeline/feature_estimator.h"

#include <array>

namespace spinet {
namespace {

constexpr auto kFirstRows = [] {
  std::array<std::uint32_t, kPredictRows> rows{};
  for (std::uint32_t row = 0; row < rows.size(); ++row) rows[row] = row;
  return rows;
}();

struct PredictScratch {
  FeatureStore features;
  AlignedVector<float> outputs;
};

}  // namespace

template <class Encode, class Output>
void FeatureEstimator::predict_rows(const Encode& encode, MatrixView<Output> out) const {
  thread_local PredictScratch shared;
  PredictScratch& scratch = shared;
  for (size_t first = 0; first < out.rows; first += kPredictRows) {
    const size_t count = std::min(kPredictRows, out.rows - first);
    if (scratch.outputs.size() < count * padded(out.cols)) scratch.outputs.resize(count * padded(out.cols));
    const MatrixView<float> raw{scratch.outputs.data(), count, out.cols, padded(out.cols)};
    predictor_->predict(encode(first, count, scratch.features), RowList(kFirstRows).first(count), raw);
    for (size_t r = 0; r < count; ++r) {
      if (scaling_.means.empty()) std::copy_n(raw.row(r), out.cols, out.row(first + r));
      for (size_t c = 0; c < scaling_.means.size(); ++c) {
        out(first + r, c) = static_cast<Output>(scaling_.means[c] + scaling_.units[c] * raw(r, c));
      }
    }
  }
}

void FeatureEstimator::predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const {
  const auto encode = [&](size_t offset, size_t rows, FeatureStore& store) {
    return encoder_.encode(frame, first + offset, rows, store);
  };
  if (scaling_.means.empty()) {
    predict_rows(encode, MatrixView<float>{&out.probabilities[at * out.cols], count, out.cols});
  } else {
    predict_rows(encode, MatrixView<double>{&out.values[at * out.cols], count, out.cols});
  }
}

void FeatureEstimator::predict(MatrixView<const float> inputs, MatrixView<float> outputs) const {
  const auto encode = [&](size_t offset, size_t rows, FeatureStore& store) {
    return encoder_.encode(inputs.slice_rows(offset, rows), store);
  };
  predict_rows(encode, outputs);
}

State FeatureEstimator::state() const {
  State state = predictor_->state();
  encoder_.store(state);
  state.tensors["target.mean"] = {{scaling_.means.size()}, scaling_.means};
  state.tensors["target.unit"] = {{scaling_.units.size()}, scaling_.units};
  return state;
}

std::unique_ptr<const Estimator> FeatureEstimator::load(const FeatureModel& model, const Pipeline& pipeline,
                                                        const State& state) {
  Encoder encoder = Encoder::load(pipeline.schema, state);
  const ModelShape shape{encoder.dense_cols(), encoder.sparse_cols(), pipeline.target.outputs(),
                         pipeline.target.task == Task::classification};
  const auto means = state.values<double>("target.mean", {shape.classification ? 0 : shape.outputs});
  const auto units = state.values<double>("target.unit", {means.size()});
  return std::make_unique<FeatureEstimator>(std::move(encoder),
                                            TargetScaling{{means.begin(), means.end()}, {units.begin(), units.end()}},
                                            model.load(state, shape));
}

}  // namespace spinet
