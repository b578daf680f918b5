#pragma once

#include <nlohmann/json.hpp>

#include "formats/safetensors.h"

namespace spinet::testing {

/// A model file's tensors, in a form that can be changed and written again.
inline Tensors copy_tensors(std::string_view file, Json& description) {
  const std::string aligned(file);
  Tensors tensors;
  for (const auto& [name, view] : read_safetensors(aligned, description)) {
    Tensor& tensor = tensors[name] = {view.shape};
    std::visit([&](const auto& values) { tensor.values = std::vector(values.begin(), values.end()); }, view.values);
  }
  return tensors;
}

}  // namespace spinet::testing
