#pragma once

#include "models/mlp/network.h"

namespace spinet::mlp {

/// The proximal step of the group lasso (Yuan and Lin, 2006), a group being one input's weights, or the difference
/// between two neighbouring knots. Adam moves a weight by the rate times its gradient's signal-to-noise ratio, so a
/// pull in proportion to the rate silences the inputs whose gradient is only noise, and hardly hinders the others.
/// A pull is a root mean square over the units.
void pull_inputs_to_zero(Network& network, std::span<const KnotRange> knots, float dense_pull, float knot_pull);

}  // namespace spinet::mlp
