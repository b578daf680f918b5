// What single kinds of model answer, beyond predictions.

#include "bindings.h"
#include "spinet/explain.h"
#include "spinet/parameters.h"
#include "spinet/recall.h"
#include "spinet/threshold_network.h"

namespace spinet::python {
namespace {

nb::tuple named_weights(const Model& model) {
  WeightTable table = weights_of(model);
  return nb::make_tuple(table.features,
                        to_numpy(std::move(table.values), {table.features.size(), table.outputs.size()}));
}

nb::tuple layers_of(const Model& model) {
  nb::list weights;
  nb::list biases;
  for (DenseLayer& layer : dense_layers(model)) {
    weights.append(to_numpy(std::move(layer.weights), {layer.inputs, layer.biases.size()}));
    biases.append(to_numpy(std::move(layer.biases)));
  }
  return nb::make_tuple(weights, biases);
}

nb::tuple bayes_of(const Model& model) {
  BayesParameters parameters = bayes_parameters(model);
  const std::size_t classes = model.labels().size();
  const auto matrix = [&](std::vector<double>& values) {
    const std::size_t cells = values.size() / classes;
    return to_numpy(std::move(values), {classes, cells});
  };
  nb::list terms;
  for (BayesTerm& term : parameters.terms) {
    nb::dict fields;
    fields["distribution"] = name_of(term.distribution);
    fields["starts"] = term.starts;
    fields["counts"] = matrix(term.counts);
    fields["log_probabilities"] = matrix(term.log_probabilities);
    fields["means"] = matrix(term.means);
    fields["variances"] = matrix(term.variances);
    terms.append(fields);
  }
  return nb::make_tuple(to_numpy(std::move(parameters.class_weights)), to_numpy(std::move(parameters.log_priors)),
                        terms);
}

nb::list explain_rows(const Model& model, const Table& table, std::optional<std::size_t> count, Job& job) {
  nb::list rows;
  for (const Reasons& reasons :
       job([&](const Run& run) { return explain(model, table, count.value_or(kUsualReasons), run); })) {
    nb::list row;
    for (const Reason& reason : reasons) row.append(nb::make_tuple(reason.name, reason.weight));
    rows.append(row);
  }
  return rows;
}

void append_pixels(const Pattern& pattern, int off, std::vector<std::int8_t>& pixels) {
  const std::size_t first = pixels.size();
  pixels.resize(first + pattern.size);
  std::int8_t* out = pixels.data() + first;
  for (std::size_t pixel = 0; pixel < pattern.size; ++pixel) {
    out[pixel] = static_cast<std::int8_t>(off + (1 - off) * static_cast<int>(pattern.is_on(pixel)));
  }
}

nb::object patterns_of(const Model& model) {
  const MemoryContents& contents = memory_contents(model);
  std::vector<std::int8_t> pixels;
  const std::size_t count = contents.labels.size();
  for (std::size_t i = 0; i < count; ++i) append_pixels(stored_pattern(model, i), contents.off_value, pixels);
  const std::size_t width = pixels.size() / count;
  return to_numpy(std::move(pixels), {count, width});
}

/// The fields of `spinet.Recollections`. Candidates that a probe lacks are pattern -1, with probability 0.
nb::dict recall_rows(const Model& model, const Table& probes, const Settings& settings, Job& job) {
  RecallOptions options;
  set_options(options_of(options), settings);
  const std::vector<Recollection> found = job([&](const Run& run) { return recall(model, probes, options, run); });
  std::size_t listed = 0;
  for (const Recollection& one : found) listed = std::max(listed, one.candidates.size());
  const std::size_t width = found.empty() ? 0 : found[0].state.size;
  std::vector<std::int8_t> states;
  states.reserve(found.size() * width);
  std::vector<double> energies;
  std::vector<std::int64_t> steps;
  std::vector<std::string_view> outcomes;
  std::vector<std::int64_t> candidates;
  std::vector<double> probabilities;
  for (const Recollection& one : found) {
    append_pixels(one.state, memory_contents(model).off_value, states);
    energies.push_back(one.energy);
    steps.push_back(static_cast<std::int64_t>(one.steps));
    outcomes.push_back(name_of(one.outcome));
    for (std::size_t i = 0; i < listed; ++i) {
      candidates.push_back(i < one.candidates.size() ? static_cast<std::int64_t>(one.candidates[i].pattern) : -1);
      probabilities.push_back(i < one.candidates.size() ? one.candidates[i].probability : 0);
    }
  }
  nb::dict fields;
  fields["states"] = to_numpy(std::move(states), {found.size(), width});
  fields["outcomes"] = outcomes;
  fields["energies"] = to_numpy(std::move(energies));
  fields["steps"] = to_numpy(std::move(steps));
  fields["candidates"] = to_numpy(std::move(candidates), {found.size(), listed});
  fields["probabilities"] = to_numpy(std::move(probabilities), {found.size(), listed});
  return fields;
}

void build_network(ThresholdNetwork* network,
                   const std::vector<std::vector<std::pair<std::vector<double>, double>>>& given) {
  std::vector<ThresholdNetwork::Layer> layers;
  for (const auto& units : given) {
    ThresholdNetwork::Layer& layer = layers.emplace_back();
    for (const auto& unit : units) layer.push_back({unit.first, unit.second});
  }
  new (network) ThresholdNetwork(std::move(layers));
}

nb::object run_network(const ThresholdNetwork& network, const ArrayOf<double, 2>& rows) {
  std::vector<std::uint8_t> outputs;
  {
    const nb::gil_scoped_release released;
    outputs = network.run(MatrixView<const double>{rows.data(), rows.shape(0), rows.shape(1)});
  }
  return to_numpy(std::move(outputs), {rows.shape(0), network.outputs()});
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("weights", named_weights);
  module.def("layers", layers_of);
  module.def("bayes", bayes_of);
  module.def("explain", explain_rows, nb::arg("model"), nb::arg("table"), nb::arg("count").none(), nb::arg("job"));
  module.def("patterns", patterns_of);
  module.def("pattern_labels", [](const Model& model) { return memory_contents(model).labels; });
  module.def("recall", recall_rows);
  nb::class_<ThresholdNetwork>(module, "ThresholdNetwork").def("__init__", build_network).def("run", run_network);
}

}  // namespace spinet::python
