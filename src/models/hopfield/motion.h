#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "core/random.h"
#include "spinet/recall.h"

namespace spinet::hopfield {

/// How a state moves: `sweeps` Gibbs sweeps at `temperature`, then at most `steps` updates downhill.
struct Motion {
  Dynamics dynamics = Dynamics::async;
  double temperature = 0;
  std::size_t sweeps = 0;
  std::size_t steps = SIZE_MAX;

  /// The Gibbs rule: whether a unit with this field is on next.
  bool draw(double field, Random& random) const {
    return random.uniform() * (1 + std::exp(-2 * field / temperature)) < 1;
  }
};

/// Where it ended.
struct Rest {
  double energy = 0;
  std::size_t steps = 0;
  bool cycles = false;
};

}  // namespace spinet::hopfield
