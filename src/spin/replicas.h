#pragma once

#include <cstdint>
#include <cstring>

#include "core/matrix.h"
#include "core/random.h"
#include "kernels/spin_sums.h"

namespace spinet::spin {

using kernels::kLanes;
using kernels::LaneValues;

/// Bit l stands for lane l.
using LaneMask = std::uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// The states of kLanes copies of one system, one in each lane. More chains are more of these, each with its own
/// random stream: such blocks are what threads and machines share out.
class Replicas {
 public:
  Replicas() = default;
  /// Every spin is off.
  explicit Replicas(size_t spins) : states_(spins * kLanes) {}
  /// Every spin is on or off at random.
  Replicas(size_t spins, Random& random) : Replicas(spins) {
    for (size_t spin = 0; spin < spins; ++spin) set_lanes_on(spin, static_cast<LaneMask>(random.bits()));
  }

  size_t spins() const { return states_.size() / kLanes; }

  bool on(size_t spin, size_t lane) const { return states_[spin * kLanes + lane] != 0; }
  void set(size_t spin, size_t lane, bool on) { states_[spin * kLanes + lane] = on ? kernels::kOn : 0; }

  /// One spin in all lanes. The population count of `lanes_on(i) & lanes_on(j)` says how often both are on.
  LaneMask lanes_on(size_t spin) const { return kernels::lanes_on(&states_[spin * kLanes]); }
  void set_lanes_on(size_t spin, LaneMask lanes) {
    for (size_t first = 0; first < kLanes; first += 8) {
      // Byte k takes bit k, carries it into its highest bit, and is filled with that.
      const std::uint64_t spread = (lanes >> first & 0xff) * std::uint64_t{0x0101010101010101} & 0x8040201008040201;
      const std::uint64_t bytes = ((spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101) * 0xff;
      std::memcpy(&states_[spin * kLanes + first], &bytes, 8);
    }
  }

  /// Takes the states in some lanes from the same lanes of `other`.
  void copy_lanes(const Replicas& other, LaneMask lanes) {
    for (size_t spin = 0; spin < spins() && lanes != 0; ++spin) {
      set_lanes_on(spin, (lanes_on(spin) & ~lanes) | (other.lanes_on(spin) & lanes));
    }
  }

  /// Exchanges the states in some lanes with those in the same lanes of `other`.
  void swap_lanes(Replicas& other, LaneMask lanes) {
    for (size_t spin = 0; spin < spins(); ++spin) {
      const LaneMask mine = lanes_on(spin);
      const LaneMask theirs = other.lanes_on(spin);
      const LaneMask change = (mine ^ theirs) & lanes;
      set_lanes_on(spin, mine ^ change);
      other.set_lanes_on(spin, theirs ^ change);
    }
  }

  std::int8_t* data() { return states_.data(); }
  const std::int8_t* data() const { return states_.data(); }

 private:
  AlignedVector<std::int8_t> states_;
};

/// In each lane where `other` has the lower energy, takes its state and its energy.
inline void keep_better(Replicas& best, LaneValues& energies, const Replicas& other, const LaneValues& other_energies) {
  LaneMask better = 0;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    if (other_energies[lane] >= energies[lane]) continue;
    better |= LaneMask{1} << lane;
    energies[lane] = other_energies[lane];
  }
  best.copy_lanes(other, better);
}

}  // namespace spinet::spin
