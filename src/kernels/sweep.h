#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "core/function_ref.h"
#include "core/matrix.h"
#include "core/random.h"
#include "spinet/anneal.h"

namespace spinet::kernels {

/// Replicas that are swept together. Their states have a row for each spin and a byte for each lane: kOn or 0.
inline constexpr size_t kLanes = AnnealOptions::kReadsPerBlock;
inline constexpr std::int8_t kOn = -1;

/// Bit l says whether lane l of a row is on.
inline std::uint32_t lanes_on(const std::int8_t* row) {
  std::uint32_t lanes = 0;
  for (size_t first = 0; first < kLanes; first += 8) {
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, row + first, 8);
    // Byte k keeps bit k, and the product sums the bytes into the highest.
    lanes |= static_cast<std::uint32_t>((bytes & 0x8040201008040201) * 0x0101010101010101 >> 56) << first;
  }
  return lanes;
}

/// Spins in the order of their visits. A spin's field is its base plus the weights of its links to spins that are on.
/// A number is a float's bits, or a narrow integer repeated to fill 32 bits, so that one load broadcasts it.
struct SiteList {
  struct Site {
    std::uint32_t row;  ///< The offset of the spin's states.
    std::uint32_t links;
    std::uint32_t base;
  };
  struct Link {
    std::uint32_t row;
    std::uint32_t weight;
  };
  std::vector<Site> sites;
  AlignedVector<Link> links;
};

/// The same for spins whose weights are all 1 or -1 and whose fields fit a byte: their links need no weights.
struct UnitSiteList {
  struct Site {
    std::uint32_t row;
    std::uint16_t positive;  ///< Links of weight 1, which come first.
    std::uint16_t negative;
    std::uint32_t base;
  };
  std::vector<Site> sites;
  AlignedVector<std::uint32_t> rows;
};

/// A graph laid out for sweeping. Each spin is in the list of the narrowest type that holds its field.
struct SweepPlan {
  UnitSiteList counted;
  SiteList int8;
  SiteList int16;
  SiteList float32;
  /// For a dense graph, the weights between the sites of `float32`, which then has no links.
  Matrix<float> dense;
  double unit = 1;  ///< The energy of a weight of 1.
  FlipRule rule = FlipRule::metropolis;
  bool shared_noise = false;
};

struct SweepStatus {
  size_t sweeps = 0;     ///< Done so far.
  bool settled = false;  ///< The last one flipped nothing in any lane.
};

/// The temperature of the next sweep, or nothing to end. It may read the states, but not change them.
using NextTemperature = FunctionRef<std::optional<double>(SweepStatus)>;

/// Sweeps until `next` says to end, and returns how often. Where `clamped` is not null, its kOn bytes hold states
/// still.
size_t sweep(const SweepPlan& plan, std::int8_t* states, const std::int8_t* clamped, Random& random,
             NextTemperature next);

}  // namespace spinet::kernels
