#pragma once

#include <string_view>
#include <vector>

namespace spinet::kernels {

/// The instruction sets that this build and this processor share, best first.
std::vector<std::string_view> simd_levels();

/// Makes every kernel use one of `simd_levels()`. Returns false, and changes nothing, for any other name.
/// No kernel may run meanwhile.
bool use_simd_level(std::string_view name);

/// Applies the variable SPINET_SIMD, if it is set.
bool use_simd_level_from_environment();

// Each kernel file includes this header, so the variable takes effect before the first dispatch.
inline const bool kSimdLevelForced = use_simd_level_from_environment();

}  // namespace spinet::kernels
