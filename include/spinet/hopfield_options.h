#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace spinet {

/// How a Hopfield memory holds its patterns. Every rule but `dense` has a weight for each pair of pixels.
enum class StorageRule { dense, hebb, storkey, projection, margin, unlearning };
constexpr auto names_of(StorageRule /*tag*/) {
  return std::to_array<std::string_view>({"dense", "hebb", "storkey", "projection", "margin", "unlearning"});
}

/// The options of the model "hopfield" alone.
struct HopfieldOptions {
  std::optional<StorageRule> rule;  ///< Unset: dense.
  std::optional<double> sharpness;  ///< Dense: the β of exp(β overlap). Unset: enough for the nearest pattern to win.
  std::optional<std::size_t> degree;  ///< Dense: a polynomial of this degree instead of the exponential.
  std::optional<std::size_t> dreams;  ///< Unlearning: how many states are unlearnt.
};

}  // namespace spinet
