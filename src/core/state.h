#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spinet/option.h"
#include "spinet/tensor.h"

namespace spinet {

/// A tensor whose values lie elsewhere.
struct TensorView {
  std::vector<std::size_t> shape;
  std::variant<std::span<const float>, std::span<const double>, std::span<const std::int32_t>,
               std::span<const std::uint8_t>>
      values;
};

/// All that a fitted part knows. This one form feeds saving, loading and `info`.
struct State {
  std::map<std::string, Tensor> tensors;
  Settings settings;
  std::map<std::string, TensorView> in_file;  ///< While a file is loaded, its tensors are read where they lie.

  bool has(const std::string& name) const { return tensors.contains(name) || in_file.contains(name); }

  /// The values of a tensor. Refuses one that is absent or has another type or shape, since files can hold anything.
  template <class T>
  std::span<const T> values(const std::string& name, const std::vector<std::size_t>& shape) const {
    const TensorView tensor = at(name);
    const auto* values = std::get_if<std::span<const T>>(&tensor.values);
    if (values == nullptr || tensor.shape != shape) refuse_tensor(name);
    return *values;
  }

  /// The length of one axis of a tensor.
  std::size_t extent(const std::string& name, std::size_t axis) const;

  /// A setting, read as an option of its type would be.
  template <class T>
  T setting(const std::string& name) const {
    T value{};
    detail::parse(text_of(name), value);
    return value;
  }

 private:
  TensorView at(const std::string& name) const;
  const std::string& text_of(const std::string& name) const;
  [[noreturn]] static void refuse_tensor(const std::string& name);
};

}  // namespace spinet
