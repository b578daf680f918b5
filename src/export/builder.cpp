#include "export/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.h"
#include "pipeline/bayes_estimator.h"
#include "pipeline/feature_estimator.h"

namespace spinet::graph {
namespace {

Input::Kind input_kind(const InputSpec& spec) {
  if (spec.kind == ColumnKind::category) return Input::Kind::category;
  if (spec.kind == ColumnKind::text) return Input::Kind::words;
  return spec.is_spelled ? Input::Kind::flag : Input::Kind::number;
}

bool is_all_numeric(const Schema& schema) {
  return !schema.inputs.empty() && std::ranges::all_of(schema.inputs, [](const InputSpec& spec) {
    return input_kind(spec) == Input::Kind::number && spec.kind != ColumnKind::date;
  });
}

}  // namespace

Builder::Builder(const Pipeline& pipeline, bool sparse_block)
    : graph_{.pipeline = &pipeline}, places_(pipeline.schema.inputs.size() + 1) {
  graph_.output = graph_.classifies() ? buffer("probabilities", Buffer::Kind::floats, pipeline.target.outputs())
                                      : buffer("values", Buffer::Kind::doubles, pipeline.target.outputs());
  const size_t block_cols = schema().block_cols;
  if (is_all_numeric(schema()) && block_cols == 0) {
    take_matrix();
  } else {
    take_columns();
  }
  if (numbers_) clean_numbers();
  if (block_cols == 0) return;
  places_.back().buffer = buffer("block", sparse_block ? Buffer::Kind::entries : Buffer::Kind::floats, block_cols);
  graph_.inputs.push_back({"input", Input::Kind::block, nullptr, places_.back().buffer});
}

void Builder::take_matrix() {
  const std::set<std::string_view> constants(schema().constant_numbers.begin(), schema().constant_numbers.end());
  std::vector<std::string>& columns = graph_.matrix_columns;
  auto line = schema().summary.begin();
  const auto take_constants_before = [&](const std::string* name) {
    for (; line != schema().summary.end() && (name == nullptr || line->name != *name); ++line) {
      if (constants.contains(line->name)) columns.push_back(line->name);
    }
  };
  for (size_t i = 0; i < schema().inputs.size(); ++i) {
    take_constants_before(&schema().inputs[i].name);
    places_[i] = {graph_.buffers.size(), columns.size()};
    columns.push_back(schema().inputs[i].name);
  }
  take_constants_before(nullptr);
  numbers_ = buffer("matrix", Buffer::Kind::doubles, columns.size());
  graph_.inputs.push_back({"input", Input::Kind::matrix, nullptr, numbers_});
}

void Builder::take_columns() {
  Collect numbers;
  Categorize categories;
  size_t codes = 0;
  for (const InputSpec& spec : schema().inputs) {
    const size_t i = graph_.inputs.size();
    Input& input = graph_.inputs.emplace_back(Input{spec.name, input_kind(spec), &spec});
    if (input.kind == Input::Kind::words) {
      input.buffer = places_[i].buffer = buffer("words", Buffer::Kind::entries, spec.categories.size());
    } else if (input.kind == Input::Kind::category) {
      places_[i].first = codes;
      codes += spec.categories.size() + 2;
      categories.inputs.push_back(i);
    } else {
      places_[i].first = numbers.inputs.size();
      numbers.inputs.push_back(i);
    }
  }
  if (!numbers.inputs.empty()) {
    numbers_ = numbers.out = buffer("numbers", Buffer::Kind::doubles, numbers.inputs.size());
    for (const size_t i : numbers.inputs) places_[i].buffer = numbers.out;
    add("numbers", numbers);
  }
  if (!categories.inputs.empty()) {
    categories.out = buffer("codes", Buffer::Kind::codes, codes, categories.inputs.size());
    for (const size_t i : categories.inputs) places_[i].buffer = categories.out;
    add("categories", categories);
  }
}

void Builder::clean_numbers() {
  Clean clean{.in = *numbers_, .out = *numbers_};
  const size_t width = graph_.buffers[clean.in].width;
  for (const std::string& mark : schema().layout.missing) {
    if (const auto number = parse_double(trim(mark)); number && std::isfinite(*number)) clean.marks.push_back(*number);
  }
  if (clean.marks.empty()) return;
  if (!graph_.matrix_columns.empty()) {  // the caller's matrix is not ours to change
    clean.out = buffer("numbers", Buffer::Kind::doubles, width);
    for (Place& place : places_) place.buffer = clean.out;
  }
  add("clean", std::move(clean));
}

BufferId Builder::buffer(const std::string& name, Buffer::Kind kind, size_t width, size_t most_entries) {
  const bool taken = std::ranges::find(graph_.buffers, name, &Buffer::name) != graph_.buffers.end();
  graph_.buffers.push_back(
      {taken ? fmt::format("{}_{}", name, graph_.buffers.size()) : name, kind, width, most_entries});
  return graph_.buffers.size() - 1;
}

Operand Builder::operand(BufferId id, Indices columns) const {
  const bool in_order = std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end();
  if (in_order && columns.size() == graph_.buffers[id].width) columns.clear();
  return {id, std::move(columns)};
}

void Builder::add(std::string name, Operation operation) {
  graph_.steps.push_back({std::move(name), std::move(operation)});
}

std::optional<Graph> describe(const Pipeline& pipeline) {
  const Estimator* estimator = pipeline.estimator.get();
  if (const auto* bayes = dynamic_cast<const BayesEstimator*>(estimator)) return describe_bayes(pipeline, *bayes);
  const auto* features = dynamic_cast<const FeatureEstimator*>(estimator);
  return features == nullptr ? std::nullopt : describe_features(pipeline, *features);
}

}  // namespace spinet::graph
