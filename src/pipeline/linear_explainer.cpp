#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/linear/units.h"
#include "pipeline/explainer.h"
#include "pipeline/feature_estimator.h"
#include "spinet/error.h"

namespace spinet {
namespace {

/// Where an encoded feature comes from. It is the user's value * scale + shift.
struct FeatureOrigin {
  DataPlace place;
  std::string suffix;
  double scale = 1;
  double shift = 0;
  bool is_number = false;
};

std::string_view period_name(double period) {
  if (period == 0) return "";
  return period == 1 ? " (time of day)" : (period == 7 ? " (day of the week)" : " (day of the year)");
}

FeatureOrigin origin_of(const FeatureSource& feature, const Schema& schema) {
  using Role = FeatureSource::Role;
  const size_t input = std::min(feature.source, schema.inputs.size());
  const DataPlace place{input, feature.source - input};
  switch (feature.role) {
    case Role::number:
      return {.place = place,
              .suffix = std::string(period_name(feature.period)),
              .scale = feature.scale,
              .shift = feature.shift,
              .is_number = true};
    case Role::missing:
      return {place, "=(missing)"};
    case Role::category:
      return {place, "=" + schema.inputs[input].categories[feature.item]};
    case Role::unseen:
      return {place, "=(other)"};
    case Role::word:
      return {{input, feature.item}};
    case Role::knot:
      break;
  }
  throw InputError("the model's encoder is not a linear one");
}

/// Lists weights in the units of the user's columns and targets, and ranks them as they were learnt, on scaled ones.
class LinearExplainer final : public Explainer {
 public:
  explicit LinearExplainer(const Pipeline& pipeline)
      : schema_(pipeline.schema),
        estimator_(static_cast<const FeatureEstimator&>(*pipeline.estimator)),
        model_(static_cast<const linear::LinearModel&>(estimator_.predictor())) {
    for (const FeatureSource& feature : estimator_.encoder().sources()) origins_.push_back(origin_of(feature, schema_));
  }

  void weigh(const Frame& frame, size_t row, size_t chosen, size_t rival,
             FunctionRef<void(DataPlace, double)> visit) const override {
    FeatureStore store;
    const Features features = estimator_.encoder().encode(frame, row, 1, store);
    std::vector<double> by_input(schema_.inputs.size());  // a date has several features
    const auto add = [&](size_t feature, double x) {
      const double part = x * (weight(chosen, feature) - (model_.shape.classification ? weight(rival, feature) : 0));
      const DataPlace place = origins_[feature].place;
      if (place.input == by_input.size() || schema_.inputs[place.input].kind == ColumnKind::text)
        return visit(place, part);
      by_input[place.input] += part;
    };
    const std::uint32_t only_row = 0;
    linear::for_each_example(features, {&only_row, 1}, [&](const linear::Example& example) {
      for (size_t feature = 0; feature < features.dense_cols(); ++feature) add(feature, example.dense[feature]);
    });
    const SparseView& sparse = features.sparse;
    for (size_t i = 0; sparse.cols > 0 && i < sparse.offsets[1]; ++i)
      add(features.dense_cols() + sparse.indices[i], sparse.values[i]);
    for (size_t input = 0; input < by_input.size(); ++input) visit({input}, by_input[input]);
  }

  void for_each_parameter(FunctionRef<void(const Parameter&)> visit) const override {
    const size_t outputs = model_.shape.outputs;
    std::vector<double> values(outputs);
    for (size_t k = 0; k < outputs; ++k) {
      values[k] = in_target_units(k, [&](size_t unit) { return model_.units.bias[unit]; });
      if (!model_.shape.classification) values[k] += estimator_.scaling().means[k];
      for (size_t feature = 0; feature < origins_.size(); ++feature)
        values[k] += weight(k, feature) * origins_[feature].shift;
    }
    visit({[] { return std::string("(bias)"); }, values, {}, [](size_t /*output*/) { return std::string(); }});

    std::vector<double> leads(outputs);
    std::vector<double> salience(outputs);
    for (size_t feature = 0; feature < origins_.size(); ++feature) {
      const FeatureOrigin& origin = origins_[feature];
      for (size_t k = 0; k < outputs; ++k) leads[k] = weight(k, feature);
      const double spread = spread_of(origin.place);
      const double mean = model_.shape.classification ? std::accumulate(leads.begin(), leads.end(), 0.0) / outputs : 0;
      for (size_t k = 0; k < outputs; ++k) {
        values[k] = leads[k] * origin.scale;
        leads[k] -= mean;
        salience[k] = spread * (origin.is_number || !model_.shape.classification ? std::abs(leads[k]) : leads[k]);
      }
      const auto name = [&] { return name_of_place(schema_, origin.place) + origin.suffix; };
      const auto finding = [&](size_t k) {
        if (!model_.shape.classification) return name() + (leads[k] > 0 ? " (+)" : " (-)");
        return name() + (origin.is_number ? (leads[k] > 0 ? " high" : " low") : "");
      };
      visit({name, values, salience, finding});
    }
  }

 private:
  /// About how much a feature varies, beside a standardised number: one category among many is seldom on.
  double spread_of(DataPlace place) const {
    if (place.input == schema_.inputs.size() || schema_.inputs[place.input].kind != ColumnKind::category) return 1;
    return 1 / std::sqrt(1.0 + static_cast<double>(schema_.inputs[place.input].categories.size()));
  }

  /// Of two classes, the first has no unit and the sum 0.
  template <class OfUnit>
  double in_target_units(size_t output, const OfUnit& of_unit) const {
    if (model_.units.count() < model_.shape.outputs) return output == 0 ? 0 : of_unit(0);
    return of_unit(output) * (model_.shape.classification ? 1 : estimator_.scaling().units[output]);
  }

  double weight(size_t output, size_t feature) const {
    return in_target_units(output, [&](size_t unit) { return model_.units.weight(unit, feature); });
  }

  const Schema& schema_;
  const FeatureEstimator& estimator_;
  const linear::LinearModel& model_;
  std::vector<FeatureOrigin> origins_;
};

}  // namespace

std::unique_ptr<Explainer> explain_linear(const Pipeline& pipeline) {
  return std::make_unique<LinearExplainer>(pipeline);
}

}  // namespace spinet
