#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "spinet/option.h"
#include "spinet/tensor.h"

namespace spinet {

/// All that a fitted part knows. This one form feeds saving, loading and `info`.
struct State {
  std::map<std::string, Tensor> tensors;
  Settings settings;

  /// The values of a tensor. Refuses one that is absent or has another type or shape, since files can hold anything.
  template <class T>
  std::span<const T> values(const std::string& name, const std::vector<std::size_t>& shape) const {
    const Tensor& tensor = at(name);
    const auto* values = std::get_if<std::vector<T>>(&tensor.values);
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
  const Tensor& at(const std::string& name) const;
  const std::string& text_of(const std::string& name) const;
  [[noreturn]] static void refuse_tensor(const std::string& name);
};

}  // namespace spinet
