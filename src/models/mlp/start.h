#pragma once

#include "models/mlp/recipe.h"

namespace spinet::mlp {

/// A net with its first weights drawn. Sparse inputs that `rows` never set keep weights of zero.
Network start_network(const FitJob& job, const Plan& plan, RowList rows, Random random);

}  // namespace spinet::mlp
