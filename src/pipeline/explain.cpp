#include "spinet/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "core/threads.h"
#include "core/watch.h"
#include "pipeline/explainer.h"

namespace spinet {
namespace {

struct WeighedPlace {
  DataPlace place;
  double weight = 0;
};

std::string name_in_row(const Schema& schema, const Frame& frame, size_t row, DataPlace place) {
  std::string name = name_of_place(schema, place);
  if (place.input == schema.inputs.size()) return name;
  const InputSpec& input = schema.inputs[place.input];
  const FrameColumn& column = frame.columns[place.input];
  if (input.kind == ColumnKind::category) {
    const std::int32_t code = column.codes[row];
    return name + "=" +
           (code >= 0 ? input.categories[code] : (code == FrameColumn::kMissing ? "(missing)" : "(other)"));
  }
  if (input.kind == ColumnKind::text) return name;
  if (std::isnan(column.numbers[row])) return name + "=(missing)";
  return input.kind == ColumnKind::boolean ? name + (column.numbers[row] > 0 ? "=yes" : "=no") : name;
}

size_t runner_up(std::span<const float> probabilities, size_t best) {
  size_t rival = best == 0 ? 1 : 0;
  for (size_t k = 0; k < probabilities.size(); ++k) {
    if (k != best && probabilities[k] > probabilities[rival]) rival = k;
  }
  return rival;
}

}  // namespace

std::string name_of_place(const Schema& schema, DataPlace place) {
  if (place.input == schema.inputs.size()) {
    if (schema.block_shape.size() > 1) return fmt::format("pixel {}", place.item + 1);
    return fmt::format("column {}",
                       place.item + (schema.layout.format == FileFormat::libsvm ? schema.layout.index_base : 1));
  }
  const InputSpec& input = schema.inputs[place.input];
  if (input.kind != ColumnKind::text) return input.name;
  return schema.inputs.size() == 1 ? input.categories[place.item] : input.name + ":" + input.categories[place.item];
}

bool is_explainable(const Model& model) { return model.pipeline().kind->explainer != nullptr; }

std::unique_ptr<Explainer> explainer_of(const Model& model) {
  if (!is_explainable(model)) {
    refuse("only a bayes, perceptron or delta model is a sum of parts that can be listed, and this one is {}",
           model.kind());
  }
  return model.pipeline().kind->explainer(model.pipeline());
}

Reasons explain_row(const Explainer& explainer, const Schema& schema, const Frame& frame, size_t row,
                    const Predictions& answers, size_t at, size_t count) {
  const bool classes = !answers.classes.empty();
  const size_t chosen = classes ? answers.classes[at] : 0;
  const size_t rival = classes ? runner_up({&answers.probabilities[at * answers.cols], answers.cols}, chosen) : 0;
  std::vector<WeighedPlace> parts;
  parts.reserve(schema.inputs.size());
  explainer.weigh(frame, row, chosen, rival, [&](DataPlace place, double weight) {
    if (std::abs(weight) > 0) parts.push_back({place, weight});
  });
  const auto shown = parts.begin() + std::min(count, parts.size());
  std::ranges::partial_sort(parts, shown, std::greater(),
                            [](const WeighedPlace& part) { return std::abs(part.weight); });
  Reasons reasons;
  for (auto part = parts.begin(); part != shown; ++part)
    reasons.push_back({name_in_row(schema, frame, row, part->place), part->weight});
  return reasons;
}

std::vector<Reasons> explain(const Model& model, const Table& table, std::size_t count, const Run& run) {
  constexpr size_t kRowsPerTask = 256;
  const std::unique_ptr<Explainer> explainer = explainer_of(model);
  const Pipeline& pipeline = model.pipeline();
  return watched(run, "explaining", [&] {
    const Frame frame = spinet::bind(pipeline.schema, table, run);
    const Predictions answers = predict_frame(pipeline, frame);
    std::vector<Reasons> reasons(frame.rows);
    parallel_blocks(frame.rows, kRowsPerTask, [&](size_t first, size_t rows) {
      for (size_t row = first; row < first + rows; ++row)
        reasons[row] = explain_row(*explainer, pipeline.schema, frame, row, answers, row, count);
    });
    return reasons;
  });
}

WeightTable weights_of(const Model& model) {
  WeightTable table{.outputs = model.task() == Task::classification ? model.labels() : model.targets()};
  explainer_of(model)->for_each_parameter([&](const Explainer::Parameter& parameter) {
    table.features.push_back(parameter.name());
    table.values.insert(table.values.end(), parameter.values.begin(), parameter.values.end());
  });
  return table;
}

std::vector<Reasons> top_features(const Model& model, std::size_t count) {
  std::vector<Reasons> tops(model.pipeline().target.outputs());
  explainer_of(model)->for_each_parameter([&](const Explainer::Parameter& parameter) {
    for (size_t k = 0; k < parameter.salience.size() && count > 0; ++k) {
      Reasons& top = tops[k];
      const double salience = parameter.salience[k];
      if (!(salience > 0) || (top.size() == count && salience <= top.back().weight)) continue;
      if (top.size() == count) top.pop_back();
      top.insert(std::ranges::upper_bound(top, salience, std::greater(), &Reason::weight),
                 {parameter.finding(k), salience});
    }
  });
  return tops;
}

}  // namespace spinet
