#include "train/weight_start.h"

#include <algorithm>
#include <array>

#include "core/errors.h"
#include "core/text.h"

namespace spinet {

WeightStart::WeightStart(std::string_view text) {
  constexpr auto kNames = std::to_array<std::string_view>({"lecun", "glorot", "he", "normal"});
  constexpr std::string_view kUniform = "uniform:";
  const std::string name = fold_case(text);
  kind_ = static_cast<Kind>(std::find(kNames.begin(), kNames.end(), name) - kNames.begin());
  if (name.starts_with(kUniform)) range_ = parse_double(name.substr(kUniform.size())).value_or(0);
  if (kind_ == Kind::uniform && !(range_ > 0 && range_ < 1e6)) {
    refuse("--init: expected lecun, glorot, he, normal or uniform:R with R above 0, got '{}'", text);
  }
}

// The ranges give a variance of 1 / fan-in (LeCun), 2 / (fan-in + fan-out) (Glorot) and 2 / fan-in (He).
float WeightStart::weight(Random& random, double fan_in, double fan_out) const {
  if (kind_ == Kind::normal) return static_cast<float>(random.normal());
  double range = range_;
  if (kind_ == Kind::lecun) range = std::sqrt(3 / fan_in);
  if (kind_ == Kind::glorot) range = std::sqrt(6 / (fan_in + fan_out));
  if (kind_ == Kind::he) range = std::sqrt(6 / fan_in);
  return static_cast<float>(range * (2 * random.uniform() - 1));
}

float WeightStart::bias(Random& random) const {
  return kind_ == Kind::normal || kind_ == Kind::uniform ? weight(random, 1, 1) : 0;
}

}  // namespace spinet
