#pragma once

#include <vector>

#include "core/state.h"
#include "kernels/unit_fields.h"
#include "models/hopfield/motion.h"
#include "models/hopfield/patterns.h"

namespace spinet::hopfield {

inline constexpr size_t kMostLinkedPixels = 16384;

/// The field b_i + sum_j w_ij s_j of each unit, in quanta, and padded as the kernels need.
using Fields = AlignedVector<std::int32_t>;

/// Symmetric weights without self-links, and biases: E = -1/2 sum_ij w_ij s_i s_j - sum_i b_i s_i.
/// They are whole multiples of one quantum. So no rounding can raise the energy, and a weight takes two bytes.
class Net {
 public:
  /// The most quanta in a weight. Fields then fit 32 bits.
  static constexpr double kMostQuanta = 16383;

  /// Rounds the weights above the diagonal, and the biases, which may be empty. Refuses any that is too large.
  Net(MatrixView<const float> weights, std::span<const float> biases, double quantum);
  static Net load(const State& state, size_t units);
  void save(State& state) const;

  /// From now on a field must oppose its unit by more than this many quanta to flip it.
  void set_slack(std::int32_t slack) { slack_ = slack; }

  Fields fields_of(ConstBits state) const;
  /// Turns the fields of the state `from` into those of `to`, at a cost that grows with their distance.
  void move_fields(ConstBits from, ConstBits to, Fields& fields) const;

  /// By how many quanta the most opposed unit of a state is opposed; 0 if none is.
  std::int32_t opposition(ConstBits state) const;
  bool is_stable(ConstBits state) const { return opposition(state) <= slack_; }

  /// Gives each unknown pixel, which is off, the sign of its field from the known ones.
  void fill_unknown(ConstBits known, Bits state, Fields& fields) const;
  Rest settle(const Motion& motion, Random& random, Bits state, Fields& fields) const;

 private:
  kernels::FieldSteps steps() const { return {steps_.view(), largest_step_}; }
  void shake(const Motion& motion, Random& random, Bits state, Fields& fields) const;
  Rest update_together(size_t limit, Bits state, Fields& fields) const;
  double energy(ConstBits state, const Fields& fields) const;

  size_t units_;
  double quantum_;
  Matrix<std::int16_t> steps_;  // twice the weights: a flip changes s by 2
  std::int32_t largest_step_ = 1;
  std::vector<std::int32_t> biases_;
  Fields all_off_;
  std::int32_t slack_ = 0;
};

}  // namespace spinet::hopfield
