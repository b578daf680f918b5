#pragma once

#include <string>
#include <string_view>

#include "core/random.h"

namespace spinet {

/// How the first weights are drawn: "lecun", "glorot", "he", "normal" or "uniform:R".
class WeightStart {
 public:
  /// Refuses any other text.
  explicit WeightStart(std::string_view text);

  float weight(Random& random, double fan_in, double fan_out) const;
  float bias(Random& random) const;

 private:
  enum class Kind { lecun, glorot, he, normal, uniform };

  Kind kind_ = Kind::uniform;
  double range_ = 0;
};

}  // namespace spinet
