#include "core/state.h"

#include "core/errors.h"

namespace spinet {

std::size_t State::extent(const std::string& name, std::size_t axis) const {
  const TensorView tensor = at(name);
  if (axis >= tensor.shape.size()) refuse_tensor(name);
  return tensor.shape[axis];
}

TensorView State::at(const std::string& name) const {
  if (const auto found = in_file.find(name); found != in_file.end()) return found->second;
  const auto found = tensors.find(name);
  if (found == tensors.end()) refuse("the tensor '{}' is missing", name);
  const Tensor& tensor = found->second;
  return std::visit([&](const auto& values) { return TensorView{tensor.shape, std::span(values)}; }, tensor.values);
}

const std::string& State::text_of(const std::string& name) const {
  const auto found = settings.find(name);
  if (found == settings.end()) refuse("the setting '{}' is missing", name);
  return found->second;
}

void State::refuse_tensor(const std::string& name) { refuse("the tensor '{}' has the wrong type or shape", name); }

}  // namespace spinet
