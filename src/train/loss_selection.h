#pragma once

#include "core/function_ref.h"
#include "spinet/choices.h"
#include "train/loop.h"

namespace spinet {

/// Returns the loss that validates best, and says which. `trial(loss, brief)` trains with one loss for the epochs of
/// `brief`, a short form of `loop`, and returns its best validation score.
Loss select_loss(bool has_classes, bool has_validation, LoopOptions loop, const Run& run,
                 FunctionRef<double(Loss, const LoopOptions& brief)> trial);

}  // namespace spinet
