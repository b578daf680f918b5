#pragma once

#include <gtest/gtest.h>

#include "kernels/simd.h"
#include "spinet/run.h"

namespace spinet::testing {

/// Runs `check` once on each instruction set that this processor has.
template <class Check>
void for_each_simd_level(const Check& check) {
  const std::string_view before = simd_level();
  for (const std::string_view level : kernels::simd_levels()) {
    SCOPED_TRACE(level);
    kernels::use_simd_level(level);
    ASSERT_EQ(simd_level(), level);
    check();
  }
  kernels::use_simd_level(before);
}

}  // namespace spinet::testing
