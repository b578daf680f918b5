#include "spinet/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/huge_pages.h"
#include "core/threads.h"
#include "core/watch.h"
#include "kernels/likelihood.h"
#include "models/linear/units.h"
#include "pipeline/bayes_estimator.h"
#include "pipeline/feature_estimator.h"

namespace spinet {
namespace {

const linear::LinearModel* linear_model_of(const FeatureEstimator* estimator) {
  return estimator == nullptr ? nullptr : dynamic_cast<const linear::LinearModel*>(&estimator->predictor());
}

/// The layers as they were learnt. The first reads the encoder's dense features, and then its sparse ones.
std::vector<DenseLayer> learnt_layers(const FeatureEstimator& estimator) {
  if (const linear::LinearModel* model = linear_model_of(&estimator)) {
    const linear::Units& units = model->units;
    DenseLayer layer{units.inputs(), {}, {units.bias.data(), units.bias.data() + units.count()}};
    for (size_t input = 0; input < units.inputs(); ++input) {
      for (size_t unit = 0; unit < units.count(); ++unit) layer.weights.push_back(units.weight(unit, input));
    }
    return {layer};
  }
  const State state = estimator.predictor().state();
  if (state.setting<size_t>("ensemble") > 1)
    refuse("the model is the mean of several nets, so it has no one set of layers");
  std::vector<DenseLayer> layers;
  for (std::string name = "net0.layer0."; state.tensors.contains(name + "bias");) {
    DenseLayer& layer = layers.emplace_back();
    const auto append = [&](const std::string& part, std::vector<double>& values) {
      if (!state.tensors.contains(name + part)) return;
      const auto& floats = std::get<std::vector<float>>(state.tensors.at(name + part).values);
      values.insert(values.end(), floats.begin(), floats.end());
    };
    append("weight", layer.weights);
    append("sparse_weight", layer.weights);
    append("bias", layer.biases);
    layer.inputs = layer.weights.size() / layer.biases.size();
    name = fmt::format("net0.layer{}.", layers.size());
  }
  return layers;
}

/// The marks of missing values drop out: they are 0 in a complete row.
DenseLayer fold_encoder(const DenseLayer& learnt, const Encoder& encoder, const Schema& schema) {
  const auto is_number = [](const InputSpec& input) {
    return input.kind == ColumnKind::number || input.kind == ColumnKind::boolean;
  };
  if (encoder.clips() || !std::ranges::all_of(schema.inputs, is_number)) {
    refuse("the model's inputs are encoded, not merely scaled, so its weights do not apply to them as they are");
  }
  DenseLayer layer{schema.inputs.size() + schema.block_cols, {}, learnt.biases};
  const size_t outputs = layer.biases.size();
  const std::vector<FeatureSource> sources = encoder.sources();
  for (size_t feature = 0; feature < sources.size(); ++feature) {
    if (sources[feature].role != FeatureSource::Role::number) continue;
    for (size_t k = 0; k < outputs; ++k) {
      const double weight = learnt.weights[feature * outputs + k];
      layer.weights.push_back(weight * sources[feature].scale);
      layer.biases[k] += weight * sources[feature].shift;
    }
  }
  return layer;
}

void fold_targets(const TargetScaling& scaling, DenseLayer& layer) {
  const size_t outputs = layer.biases.size();
  if (!scaling.means.empty()) {
    for (size_t i = 0; i < layer.weights.size(); ++i) layer.weights[i] *= scaling.units[i % outputs];
    for (size_t k = 0; k < outputs; ++k) layer.biases[k] = scaling.means[k] + scaling.units[k] * layer.biases[k];
  } else if (outputs == 2) {
    for (size_t i = 0; i < layer.inputs; ++i) layer.weights[i] = layer.weights[2 * i + 1] - layer.weights[2 * i];
    layer.weights.resize(layer.inputs);
    layer.biases = {layer.biases[1] - layer.biases[0]};
  }
}

/// A value too far out for any class leaves a tie.
void normalise_scores(std::span<double> scores, ScoreForm form) {
  constexpr double kLeast = -1e300;
  constexpr double kUnderflow = -708;  // exp is slow below it
  double best = kLeast;
  for (double& score : scores) {
    score = std::max(kLeast, score);
    best = std::max(best, score);
  }
  double total = 0;
  for (double& score : scores) {
    const double share = score - best > kUnderflow ? std::exp(score - best) : 0;
    total += share;
    score = form == ScoreForm::softmax ? share : score - best;
  }
  const double adjustment = form == ScoreForm::softmax ? 1 / total : std::log(total);
  for (double& score : scores) score = form == ScoreForm::softmax ? score * adjustment : score - adjustment;
}

BayesTerm describe_term(const bayes::Term& term, const bayes::TermSums& sums, const bayes::Likelihood& of) {
  BayesTerm result{term.distribution, term.starts};
  for (size_t k = 0; k < sums.counts.rows(); ++k) {
    for (size_t c = 0; c < term.cells(); ++c) {
      result.counts.push_back(sums.counts(k, c));
      if (term.distribution != Distribution::gaussian) {
        result.log_probabilities.push_back(of.weights(k, c) + (of.constants.rows() > 0 ? of.constants(k, c) : 0));
        continue;
      }
      result.means.push_back(sums.means(k, c));
      result.variances.push_back(of.scales(k, c) > 0 ? 0.5 / (of.scales(k, c) * of.scales(k, c)) : 0);
    }
  }
  return result;
}

}  // namespace

std::vector<DenseLayer> dense_layers(const Model& model) {
  const auto* estimator = dynamic_cast<const FeatureEstimator*>(model.pipeline().estimator.get());
  if (estimator == nullptr) refuse("a {} model has no layers", model.kind());
  std::vector<DenseLayer> layers = learnt_layers(*estimator);
  layers.front() = fold_encoder(layers.front(), estimator->encoder(), model.pipeline().schema);
  fold_targets(estimator->scaling(), layers.back());
  return layers;
}

std::vector<double> class_scores(const Model& model, const Table& table, ScoreForm form, const Run& run) {
  const Pipeline& pipeline = model.pipeline();
  const auto* naive = dynamic_cast<const BayesEstimator*>(pipeline.estimator.get());
  const auto* encoded = dynamic_cast<const FeatureEstimator*>(pipeline.estimator.get());
  const linear::LinearModel* units = linear_model_of(encoded);
  if (model.task() != Task::classification || (naive == nullptr && units == nullptr)) {
    refuse("only naive Bayes and the linear classifiers have scores for their classes");
  }
  const size_t classes = model.labels().size();
  return watched(run, "predicting", [&] {
    const Frame frame = spinet::bind(pipeline.schema, table, run);
    std::vector<double> scores = large_vector<double>(frame.rows * classes);
    parallel_blocks(frame.rows, kPredictRows, [&](size_t first, size_t count) {
      const auto keep = [&](const auto& matrix) {
        for (size_t r = 0; r < count; ++r) {
          const std::span<double> row(&scores[(first + r) * classes], classes);
          std::copy_n(matrix.row(r), classes, row.begin());
          if (form != ScoreForm::raw) normalise_scores(row, form);
        }
      };
      std::vector<std::uint32_t> rows(count);
      std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(naive != nullptr ? first : 0));
      if (naive != nullptr) {
        Matrix<double> logs = kernels::padded_doubles(count, classes);
        naive->classifier().log_joint(naive->inputs_of(frame), rows, logs.view());
        return keep(logs);
      }
      FeatureStore store;
      Matrix<float> sums = padded_matrix(count, classes);
      units->sums(encoded->encoder().encode(frame, first, count, store), rows, sums.view());
      keep(sums);
    });
    return scores;
  });
}

BayesParameters bayes_parameters(const Model& model) {
  const auto* estimator = dynamic_cast<const BayesEstimator*>(model.pipeline().estimator.get());
  if (estimator == nullptr) refuse("this needs naive Bayes, and the model is {}", model.kind());
  const bayes::Classifier& classifier = estimator->classifier();
  const bayes::Statistics& statistics = classifier.statistics();
  BayesParameters parameters{{statistics.class_weights().begin(), statistics.class_weights().end()},
                             {classifier.log_priors().begin(), classifier.log_priors().end()}};
  for (size_t i = 0; i < statistics.terms().size(); ++i) {
    parameters.terms.push_back(describe_term(statistics.terms()[i], statistics.sums(i), classifier.likelihood(i)));
  }
  return parameters;
}

}  // namespace spinet
