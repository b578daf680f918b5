#pragma once

#include "spinet/table.h"

namespace spinet {

/// Rounds doubles to floats, in parallel where they are many.
void narrow(MatrixView<const double> from, MatrixView<float> to);

/// A block of doubles as one of floats; any other as it is.
Block narrowed(const Block& block);

}  // namespace spinet
