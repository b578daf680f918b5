#pragma once

#include <string>

#include "spin/reduction.h"
#include "spin/replicas.h"
#include "spinet/anneal.h"

namespace spinet::spin {

/// Finished reads: the states of all the problem's variables, and the sum of its terms in each.
struct ReadBlock {
  Replicas states;
  LaneValues sums{};
  size_t reads = kLanes;  ///< The lanes that count.
  size_t sweeps = 0;
};

/// Collects reads into the result, in the problem's own terms.
class Tally {
 public:
  Tally(const Problem& problem, const AnnealOptions& options);

  /// 1 where the energy is minimised, and -1 where it is maximised.
  double direction() const { return direction_; }

  ReadBlock score(Replicas states, size_t reads, size_t sweeps) const;
  double energy_of_sum(double sum) const { return sum + problem_.offset; }
  /// The block's best energy, times the direction.
  double cost(const ReadBlock& block) const;
  /// The same for all the reads so far.
  double best_cost() const;
  bool meets_target(double cost) const;
  /// Such as "cut 11624".
  std::string describe(double cost) const;

  void add(const ReadBlock& block);
  size_t reads() const { return result_.energies.size(); }

  /// Reads end in local optima, but the next best states often lie a flip away from those. This adds them to the top.
  void add_neighbors_of_top(const Reduction& reduction);

  AnnealResult take_result();

 private:
  double cost_of_sum(double sum) const { return direction_ * energy_of_sum(sum); }
  double cut_of_sum(double sum) const { return (total_weight_ - sum) / 2; }
  double value_of_cost(double cost) const;
  Assignment state_of(const Replicas& states, size_t lane) const;
  double cost_to_enter_top() const;
  void offer_to_top(const ReadBlock& block, size_t lane);
  void offer_flips(const Assignment& state, std::span<const std::uint32_t> variables);

  const Problem& problem_;
  const AnnealOptions& options_;
  bool is_graph_;
  double direction_;
  double total_weight_ = 0;
  AnnealResult result_;
};

}  // namespace spinet::spin
