#pragma once

#include "models/boltzmann/general.h"

namespace spinet::boltzmann {

/// A general machine's links between two groups, as tables by the groups' values: a Potts model. Only one unit of a
/// group is on, so a linked group of k units costs one row of a table in place of k links.
class GroupLinks {
 public:
  /// For each group, which of its units is on in each lane.
  using Values = std::vector<std::array<std::uint32_t, spin::kLanes>>;

  /// The machine must outlive it.
  explicit GroupLinks(const General& machine);

  /// The machine's other terms. A state's log weight is their sum over the temperature, plus `log_weights`.
  std::span<const Term> other_terms() const { return tables_.empty() ? all_terms_ : other_terms_; }

  Values values_of(const spin::Replicas& replicas) const;
  spin::LaneValues log_weights(const spin::Replicas& replicas) const;

  /// Adds what each unit of a group would bring to the log weight, in one lane.
  void add_inputs(size_t group, const Values& values, size_t lane, float* inputs) const;

 private:
  static constexpr size_t kRun = 8;  ///< Columns that are summed at once. The last run may reach past its row.

  struct Neighbor {
    size_t group = 0;
    size_t start = 0;  ///< Of a table with a row for each of its units, and a column for each of this group's.
  };

  void place_tables(const General& machine, std::span<const std::uint32_t> group_of);

  std::vector<size_t> firsts_;  ///< Each group's first unit.
  std::vector<size_t> sizes_;
  std::vector<std::vector<Neighbor>> neighbors_;  ///< Of each group, in order.
  std::vector<float> tables_;
  std::span<const Term> all_terms_;
  std::vector<Term> other_terms_;
  double constant_ = 0;
};

}  // namespace spinet::boltzmann
