#pragma once

#include "spinet/train_options.h"

namespace spinet {

/// Refuses a value that no model could use.
void check_ranges(const TrainOptions& options);

}  // namespace spinet
