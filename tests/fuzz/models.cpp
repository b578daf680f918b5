// Whatever opens as a model is put to every use.

#include <algorithm>
#include <cmath>
#include <optional>

#include "fuzzer.h"
#include "pipeline/pipeline.h"
#include "spinet/boltzmann.h"
#include "spinet/explain.h"
#include "spinet/export.h"
#include "spinet/parameters.h"
#include "spinet/recall.h"
#include "spinet/report.h"
#include "spinet/train.h"

namespace spinet::fuzz {
namespace {

constexpr std::size_t kProbeRows = 3;
constexpr std::size_t kWidestProbe = 4096;

/// The first and the last of `values`, and an empty cell.
Column column_of(const std::string& name, const std::vector<std::string>& values) {
  if (values.empty()) return {name, {0, 1, NAN}};
  return text_column(name, std::array{values.front(), values.back(), std::string()});
}

Table probes_for(const Model& model) {
  const Schema& schema = model.pipeline().schema;
  Table table;
  for (const InputSpec& input : schema.inputs) {
    const std::vector<std::string> dates{"2024-03-31"};
    table.columns.push_back(column_of(input.name, input.kind == ColumnKind::date ? dates : input.categories));
  }
  for (const std::string& target : model.targets()) table.columns.push_back(column_of(target, model.labels()));
  if (schema.block_cols > 0) {
    static const std::vector<float> ones(kProbeRows * kWidestProbe, 1);
    table.block.values = MatrixView<const float>{ones.data(), kProbeRows, std::min(schema.block_cols, kWidestProbe)};
  }
  return table;
}

void describe(const Model& model) {
  model.columns();
  model.features();
  accepts([&] { model.listings(); });
  accepts([&] { top_features(model); });
  accepts([&] { weights_of(model); });
  accepts([&] { dense_layers(model); });
  accepts([&] { bayes_parameters(model); });
  accepts([&] { unit_names(model), couplings(model); });
  accepts([&] { review_memory(model); });
  accepts([&] { c_footprint(model); });
  Model::from_bytes(model.to_bytes());
}

void ask(const Model& model, const Table& probes) {
  accepts([&] { model.predict(probes); });
  accepts([&] {
    const std::vector<float> inputs(std::min(model.inputs().size() + model.unnamed_inputs(), kWidestProbe), 1);
    std::vector<float> outputs(std::min(model.pipeline().target.outputs(), kWidestProbe));
    model.predict(inputs, outputs);
  });
  accepts([&] { explain(model, probes); });
  accepts([&] { recall(model, probes); });
  accepts([&] { fill(model, probes); });
  accepts([&] { sample(model, {.count = 2, .sweeps = 2}); });
}

/// One of the slower uses.
void work_with(const Model& model, const Table& probes, std::size_t choice) {
  switch (choice % 7) {
    case 0:
      return void(export_model(model, "/dev/null", {.to = ExportFormat::c, .main = true}));
    case 1:
      return void(export_model(model, "/dev/null", {.to = ExportFormat::onnx}));
    case 2:
      return void(export_model(model, "/dev/null", {.to = ExportFormat::c, .quantize = Quantization::int8}));
    case 3:
      return void(report_html(model));
    case 4:
      return void(model.evaluate(probes));
    case 5:
      return void(model.read(as_file("0,1,1\n1,0,\n")));
    default:
      TrainOptions options{.resume = &model};
      if (std::ranges::count(model.pipeline().kind->options, "epochs") > 0) options.epochs = 1;
      try {
        train(probes, options);
      } catch (const Error&) {  // weights that are not finite make it diverge
      }
  }
}

}  // namespace

void try_model(std::string_view bytes) {
  std::optional<Model> model;
  if (!accepts([&] { model = Model::from_bytes(bytes); })) return;
  describe(*model);
  const Table probes = probes_for(*model);
  ask(*model, probes);
  accepts([&] { work_with(*model, probes, std::hash<std::string_view>()(bytes)); });
}

}  // namespace spinet::fuzz
