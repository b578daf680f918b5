#include "kernels/simd.h"

#include <cstdlib>

#include "core/text.h"
#include "spinet/run.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spinet::kernels::HWY_NAMESPACE {

int64_t current_target() { return HWY_TARGET; }

}  // namespace spinet::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spinet::kernels {
namespace {

// Read once: Highway reports only the chosen target after one has been forced.
const std::vector<int64_t>& usable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

HWY_EXPORT(current_target);

std::vector<std::string_view> simd_levels() {
  std::vector<std::string_view> names;
  for (const int64_t target : usable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

bool use_simd_level(std::string_view name) {
  for (const int64_t target : usable_targets()) {
    if (fold_case(hwy::TargetName(target)) != fold_case(name)) continue;
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    return true;
  }
  return false;
}

bool use_simd_level_from_environment() {
  const char* name = std::getenv("SPINET_SIMD");
  return name != nullptr && use_simd_level(name);
}

std::string_view current_level() { return hwy::TargetName(HWY_DYNAMIC_DISPATCH(current_target)()); }

}  // namespace spinet::kernels

std::string_view spinet::simd_level() { return kernels::current_level(); }

std::string spinet::build_name() { return "spinet " + std::string(version()) + " (" + std::string(simd_level()) + ")"; }
#endif
