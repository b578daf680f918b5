#include "models/hopfield/net.h"

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"

namespace spinet::hopfield {
namespace {

constexpr float kMostBiasQuanta = 0x1p22F;

std::int32_t whole_quanta(float value, float most) {
  if (!(std::abs(value) <= most + 0.25F)) refuse("a weight is out of range");
  return static_cast<std::int32_t>(value + std::copysign(0.5F, value));
}

}  // namespace

Net::Net(MatrixView<const float> weights, std::span<const float> biases, double quantum)
    : units_(weights.rows),
      quantum_(quantum),
      steps_(units_, round_up(units_, kernels::kUnitGroup)),
      biases_(units_),
      all_off_(steps_.cols()) {
  constexpr size_t kBlock = 32;  // rows whose mirror images share cache lines
  const auto scale = static_cast<float>(1 / quantum);
  parallel_blocks(units_, kBlock, [&](size_t first, size_t count) {
    for (size_t i = first; i < first + count; ++i) {
      for (size_t j = i + 1; j < units_; ++j) {
        steps_(i, j) = static_cast<std::int16_t>(2 * whole_quanta(weights(i, j) * scale, kMostQuanta));
      }
    }
    for (size_t j = first + 1; j < units_; ++j) {
      for (size_t i = first; i < std::min(j, first + count); ++i) steps_(j, i) = steps_(i, j);
    }
  });
  for (size_t i = 0; i < units_; ++i) {
    if (!biases.empty()) biases_[i] = whole_quanta(biases[i] * scale, kMostBiasQuanta);
    std::int32_t sum = 0;
    std::int32_t largest = largest_step_;
    for (const std::int32_t step : steps_.view()[i]) {
      sum += step;
      largest = std::max(largest, std::abs(step));
    }
    largest_step_ = largest;
    all_off_[i] = biases_[i] - sum / 2;
  }
}

Net Net::load(const State& state, size_t units) {
  const std::span<const double> rounding = state.values<double>("rounding", {2});
  const double quantum = rounding[0];
  const double slack = rounding[1];
  if (units > kMostLinkedPixels || !(quantum > 0 && std::isfinite(quantum) && slack >= 0 && slack <= INT32_MAX)) {
    refuse("its weights are out of range");
  }
  Net net({state.values<float>("weights", {units, units}).data(), units, units}, state.values<float>("biases", {units}),
          quantum);
  net.set_slack(static_cast<std::int32_t>(slack));
  return net;
}

void Net::save(State& state) const {
  std::vector<float> weights(units_ * units_);
  std::vector<float> biases(units_);
  for (size_t i = 0; i < units_; ++i) {
    for (size_t j = 0; j < units_; ++j) weights[i * units_ + j] = static_cast<float>(steps_(i, j) * quantum_ / 2);
    biases[i] = static_cast<float>(biases_[i] * quantum_);
  }
  state.tensors["weights"] = {{units_, units_}, std::move(weights)};
  state.tensors["biases"] = {{units_}, std::move(biases)};
  state.tensors["rounding"] = {{2}, std::vector<double>{quantum_, static_cast<double>(slack_)}};
}

Fields Net::fields_of(ConstBits state) const {
  Fields fields = all_off_;
  move_fields(std::vector<std::uint64_t>(state.size()), state, fields);
  return fields;
}

void Net::move_fields(ConstBits from, ConstBits to, Fields& fields) const {
  std::vector<std::uint32_t> units(distance(from, to));
  std::uint32_t* raised_end = units.data();
  std::uint32_t* lowered = units.data() + units.size();
  const auto raised_in = [&](size_t w) { return to[w] & ~from[w]; };
  const auto lowered_in = [&](size_t w) { return from[w] & ~to[w]; };
  for_each_bit(to.size(), raised_in, [&](size_t i) { *raised_end++ = static_cast<std::uint32_t>(i); });
  for_each_bit(to.size(), lowered_in, [&](size_t i) { *--lowered = static_cast<std::uint32_t>(i); });
  kernels::shift_fields(steps(), {units.data(), raised_end}, {lowered, units.data() + units.size()}, fields.data());
}

std::int32_t Net::opposition(ConstBits state) const {
  const Fields fields = fields_of(state);
  std::int32_t greatest = 0;
  for (size_t i = 0; i < units_; ++i) greatest = std::max(greatest, bit_at(state, i) ? -fields[i] : fields[i]);
  return greatest;
}

void Net::fill_unknown(ConstBits known, Bits state, Fields& fields) const {
  const std::vector<std::uint64_t> before(state.begin(), state.end());
  std::vector<std::uint64_t> unknown(known.begin(), known.end());
  invert_bits(unknown, units_);
  // An unknown pixel counts as 0, halfway between all of them off and all of them on.
  Fields all_on = fields;
  move_fields(std::vector<std::uint64_t>(state.size()), unknown, all_on);
  for_each_bit(unknown, [&](size_t i) { set_bit(state, i, fields[i] + all_on[i] > 0); });
  move_fields(before, state, fields);
}

Rest Net::settle(const Motion& motion, Random& random, Bits state, Fields& fields) const {
  for (size_t sweep = 0; sweep < motion.sweeps; ++sweep) shake(motion, random, state, fields);
  Rest rest;
  if (motion.dynamics == Dynamics::sync) {
    rest = update_together(motion.steps, state, fields);
  } else {
    rest.steps = kernels::descend(steps(), slack_, motion.steps, state.data(), fields.data());
  }
  rest.energy = energy(state, fields);
  return rest;
}

void Net::shake(const Motion& motion, Random& random, Bits state, Fields& fields) const {
  const std::vector<std::uint64_t> before(state.begin(), state.end());
  for (std::uint32_t i = 0; i < units_; ++i) {
    const bool on = motion.draw(fields[i] * quantum_, random);
    if (on == bit_at(state, i)) continue;
    flip_bit(state, i);
    if (motion.dynamics == Dynamics::sync) continue;
    kernels::shift_fields(steps(), {&i, on ? 1U : 0U}, {&i, on ? 0U : 1U}, fields.data());
  }
  if (motion.dynamics == Dynamics::sync) move_fields(before, state, fields);
}

// With symmetric weights this ends at rest or in a cycle of two states (Goles and Olivos, 1980).
Rest Net::update_together(size_t limit, Bits state, Fields& fields) const {
  std::vector<std::uint64_t> next(state.size());
  std::vector<std::uint64_t> previous;
  for (Rest rest;; ++rest.steps) {
    kernels::find_opposed(fields, state.data(), slack_, next.data());
    if (std::ranges::all_of(next, [](std::uint64_t word) { return word == 0; })) return rest;
    for (size_t w = 0; w < next.size(); ++w) next[w] ^= state[w];
    rest.cycles = next == previous;
    if (rest.cycles || rest.steps == limit) return rest;
    move_fields(state, next, fields);
    previous.assign(state.begin(), state.end());
    std::ranges::copy(next, state.begin());
  }
}

// E = -1/2 sum_i s_i (h_i + b_i)
double Net::energy(ConstBits state, const Fields& fields) const {
  std::int64_t all = 0;
  std::int64_t on = 0;
  for (size_t i = 0; i < units_; ++i) all += fields[i] + biases_[i];
  for_each_bit(state, [&](size_t i) { on += fields[i] + biases_[i]; });
  return static_cast<double>(all - 2 * on) * quantum_ / 2;
}

}  // namespace spinet::hopfield
