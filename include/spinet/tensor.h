#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace spinet {

/// An array of any rank, in row-major order.
struct Tensor {
  std::vector<std::size_t> shape;
  std::variant<std::vector<float>, std::vector<double>, std::vector<std::int32_t>, std::vector<std::uint8_t>> values;

  bool operator==(const Tensor&) const = default;
};

/// Names and values, spelt as the command's options are: {"hidden", "64,64"}.
using Settings = std::map<std::string, std::string>;

}  // namespace spinet
