#include "spinet/export.h"

#include "core/errors.h"
#include "core/text.h"
#include "export/c_source.h"
#include "export/writers.h"
#include "spinet/output_file.h"

namespace spinet {
namespace {

std::string c_prefix(const std::string& given, const std::filesystem::path& path) {
  if (given.empty()) return graph::c_identifier(path.stem().string(), "model");
  if (!graph::is_c_prefix(given)) {
    refuse("--name: expected a letter, then letters, digits and underscores, as in a C name, got '{}'", given);
  }
  return given;
}

}  // namespace

std::vector<Option> options_of(ExportOptions& options) {
  return {option("to", options.to, "A C99 header or an ONNX model (default: by the file's extension)"),
          option("name", "NAME", options.name, "The prefix of the C names (default: from the file's name)"),
          option("main", "", options.main, "C: add a main that answers for the rows of a CSV file"),
          option("quantize", options.quantize, "Store an MLP's weights as bytes")};
}

ExportFormat export_format(const std::filesystem::path& path, const ExportOptions& options) {
  if (options.to) return *options.to;
  const std::string extension = fold_case(path.extension().string());
  if (extension == ".onnx") return ExportFormat::onnx;
  if (extension == ".h" || extension == ".c") return ExportFormat::c;
  refuse("give --to c or --to onnx, or a file name that ends in .h, .c or .onnx");
}

size_t export_model(const Model& model, const std::filesystem::path& path, const ExportOptions& options) {
  const ExportFormat format = export_format(path, options);
  if (options.main && format != ExportFormat::c) refuse("--main belongs to --to c");
  const bool int8 = options.quantize == Quantization::int8;
  const Model source = int8 ? quantized(model) : model;
  std::optional<graph::Graph> graph = graph::describe(source.pipeline());
  if (!graph) {
    refuse("a {} model cannot be exported: it has no target to answer for. mlp, bayes, perceptron and delta can",
           model.kind());
  }
  graph->int8 = int8;
  const std::string bytes = format == ExportFormat::c
                                ? graph::write_c(*graph, c_prefix(options.name, path), options.main)
                                : graph::write_onnx(*graph, options.name.empty() ? "model" : options.name);
  OutputFile file(path);
  file.write(bytes);
  file.commit();
  return bytes.size();
}

std::optional<Footprint> c_footprint(const Model& model, Quantization quantize) {
  const bool int8 = quantize == Quantization::int8;
  if (int8 && model.kind() != "mlp") return std::nullopt;
  std::optional<graph::Graph> graph = graph::describe(model.pipeline());
  if (!graph) return std::nullopt;
  graph->int8 = int8;
  return graph::measure_c(*graph);
}

}  // namespace spinet
