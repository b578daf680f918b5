#include "models/hopfield/dense.h"

#include <algorithm>

namespace spinet::hopfield {
namespace {

constexpr double kNegligible = 1e-12;  // of the nearest pattern's vote

}  // namespace

DenseDynamics::DenseDynamics(Patterns patterns, const Storage& storage)
    : patterns_(std::move(patterns)),
      sharpness_(storage.sharpness.value_or(std::log(2.0 * static_cast<double>(patterns_.size())) / 2)),
      degree_(storage.degree.value_or(0)),
      // One more pixel of distance takes 2 off the overlap.
      decisive_(degree_ == 0 && std::exp(2 * sharpness_) > static_cast<double>(patterns_.size())),
      energies_(patterns_.size()) {
  const auto n = static_cast<double>(patterns_.pixels());
  for (size_t index = 0; index <= patterns_.pixels(); ++index) {
    const auto d = static_cast<double>(index);
    const double slope = degree_ == 0 ? std::exp(-2 * sharpness_ * d) : std::pow(1 - 2 * d / n, degree_ - 1);
    if (degree_ == 0 ? slope * static_cast<double>(patterns_.size()) < kNegligible : 2 * d >= n) break;
    slopes_.push_back(slope);
  }
}

double DenseDynamics::weight(size_t distance, size_t least) const {
  if (degree_ == 0) return distance - least < slopes_.size() ? slopes_[distance - least] : 0;
  return distance < slopes_.size() ? slopes_[distance] / slopes_[least] : 0;
}

double DenseDynamics::energy(std::span<const std::uint32_t> distances) const {
  const auto overlap = [&](size_t d) { return static_cast<double>(patterns_.pixels()) - 2 * static_cast<double>(d); };
  const size_t least = std::ranges::min(distances);
  if (degree_ > 0 && overlap(least) <= 0) return 0;
  double sum = 0;
  for (const size_t d : distances) sum += weight(d, least) * (degree_ == 0 ? 1 : overlap(d) / overlap(least));
  if (degree_ == 0) return -overlap(least) - std::log(sum) / sharpness_;
  return -overlap(least) * std::pow(sum, 1 / static_cast<double>(degree_));
}

// By the triangle inequality, a pattern that is far from the probe is too far from the nearest one to count.
double DenseDynamics::energy_at(size_t pattern, std::span<std::uint32_t> distances) const {
  if (const double kept = energies_[pattern].load(std::memory_order_relaxed); kept != 0) return kept;
  const size_t reach = distances[pattern] + slopes_.size();
  for (size_t k = 0; k < distances.size(); ++k) {
    if (distances[k] < reach) distances[k] = distance(patterns_[pattern], patterns_[k]);
  }
  const double found = energy(distances);
  energies_[pattern].store(found, std::memory_order_relaxed);
  return found;
}

void DenseDynamics::measure(ConstBits state, std::span<std::uint32_t> distances) const {
  kernels::count_differences({state.data(), 1, state.size()}, {}, patterns_.rows(),
                             {distances.data(), 1, distances.size()});
}

// Returns the nearest.
const DenseDynamics::Voter& DenseDynamics::weigh(std::span<Voter> voters) const {
  const Voter& nearest = *std::ranges::min_element(voters, {}, &Voter::distance);
  double total = 0;
  for (Voter& voter : voters) total += voter.weight = weight(voter.distance, nearest.distance);
  for (Voter& voter : voters) voter.weight /= std::max(1.0, total);
  return nearest;
}

// Leaves out the patterns that are too far to count, and returns for how many flips they are sure to stay so.
size_t DenseDynamics::call_voters(std::span<const std::uint32_t> distances, bool all,
                                  std::vector<Voter>& voters) const {
  constexpr size_t kLeastFlips = 8;
  const size_t reach = slopes_.size() + (degree_ == 0 ? std::ranges::min(distances) : 0);
  size_t nearest_absent = SIZE_MAX;
  voters.clear();
  for (size_t k = 0; k < distances.size(); ++k) {
    if (all || distances[k] < reach + 2 * kLeastFlips) {
      voters.push_back({patterns_[k], distances[k], 0});
    } else {
      nearest_absent = std::min<size_t>(nearest_absent, distances[k]);
    }
  }
  return (nearest_absent - reach) / 2;
}

// Visits each unit once, and returns the number of flips. A vote that is tied goes to the nearest pattern.
size_t DenseDynamics::sweep(const Motion& motion, Random* heat, size_t limit, Bits state,
                            std::span<std::uint32_t> distances) const {
  const size_t least = std::ranges::min(distances);
  if (heat == nullptr && weight(least, least) == 0) return 0;  // no overlap is positive, so the polynomial is flat
  std::vector<Voter> voters;
  size_t next_call = call_voters(distances, heat != nullptr, voters);
  const Voter* nearest = &weigh(voters);
  size_t flips = 0;
  for (size_t i = 0; i < patterns_.pixels() && flips < limit; ++i) {
    double field = 0;
    for (const Voter& voter : voters) field += voter.weight * (2 * static_cast<int>(bit_at(voter.bits, i)) - 1);
    const bool downhill = std::abs(field) < kNegligible ? bit_at(nearest->bits, i) : field > 0;
    const bool on = heat != nullptr ? motion.draw(field, *heat) : downhill;
    if (on == bit_at(state, i)) continue;
    flip_bit(state, i);
    ++flips;
    if (motion.dynamics == Dynamics::sync) continue;
    for (Voter& voter : voters) voter.distance = bit_at(voter.bits, i) == on ? voter.distance - 1 : voter.distance + 1;
    if (flips == next_call) {
      measure(state, distances);
      next_call += call_voters(distances, heat != nullptr, voters);
    }
    nearest = &weigh(voters);
  }
  if (flips > 0) measure(state, distances);
  return flips;
}

Rest DenseDynamics::settle(const Motion& motion, Random& random, ConstBits known, Bits state,
                           std::span<std::uint32_t> distances) const {
  const auto find_nearest = [&] {
    return std::ranges::find(distances, std::ranges::min(distances)) - distances.begin();
  };
  const bool sync = motion.dynamics == Dynamics::sync;
  const bool jumps = decisive_ && motion.steps == SIZE_MAX;
  if (!known.empty() && (!jumps || motion.sweeps > 0)) {
    const ConstBits nearest = patterns_[find_nearest()];
    for (size_t w = 0; w < state.size(); ++w) state[w] |= nearest[w] & ~known[w];
    measure(state, distances);
  }
  for (size_t done = 0; done < motion.sweeps; ++done) sweep(motion, &random, SIZE_MAX, state, distances);
  Rest rest;
  if (jumps) {
    const size_t nearest = find_nearest();
    std::ranges::copy(patterns_[nearest], state.begin());
    rest.steps = sync ? std::min(distances[nearest], 1U) : distances[nearest];
    rest.energy = energy_at(nearest, distances);
    return rest;
  }
  while (rest.steps < motion.steps) {
    const size_t flips = sweep(motion, nullptr, sync ? SIZE_MAX : motion.steps - rest.steps, state, distances);
    if (flips == 0) break;
    rest.steps += sync ? 1 : flips;
  }
  rest.energy = energy(distances);
  return rest;
}

}  // namespace spinet::hopfield
