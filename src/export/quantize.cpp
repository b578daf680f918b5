#include "export/quantize.h"

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "pipeline/pipeline.h"
#include "spinet/export.h"

namespace spinet {

graph::ByteMatrix graph::quantize_rows(std::span<const double> values, size_t cols) {
  ByteMatrix result;
  for (size_t first = 0; first < values.size(); first += cols) {
    const std::span<const double> row = values.subspan(first, cols);
    const double scale = std::max(std::ranges::max(row), -std::ranges::min(row)) / 127;
    for (const double x : row) result.bytes.push_back(static_cast<std::int8_t>(scale > 0 ? std::lround(x / scale) : 0));
    result.scales.push_back(scale);
  }
  return result;
}

Model quantized(const Model& model) {
  if (model.kind() != "mlp") refuse("--quantize int8 is for an mlp, and this model is a {}", model.kind());
  const Pipeline& source = model.pipeline();
  State state = source.estimator->state();
  for (auto& [name, tensor] : state.tensors) {
    if (!name.ends_with("weight") || tensor.shape.size() != 2 || !graph::is_worth_quantizing(tensor.shape[1])) continue;
    auto& weights = std::get<std::vector<float>>(tensor.values);
    const graph::ByteMatrix rounded =
        graph::quantize_rows(std::vector<double>(weights.begin(), weights.end()), tensor.shape[1]);
    for (size_t i = 0; i < weights.size(); ++i) {
      weights[i] = static_cast<float>(rounded.bytes[i] * rounded.scales[i / tensor.shape[1]]);
    }
  }
  auto result = std::make_shared<Pipeline>(Pipeline{source.kind, source.schema, source.target, source.history});
  result->estimator = source.kind->load(*result, state);
  return Model(result);
}

}  // namespace spinet
