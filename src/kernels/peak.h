#pragma once

#include <cstddef>

namespace spinet::kernels {

/// Runs nothing but independent multiply-adds, and returns how many operations that was. Timed, it gives the peak
/// against which the kernels are judged.
double run_at_peak(std::size_t rounds);

}  // namespace spinet::kernels
