#pragma once

#include <utility>
#include <vector>

#include "spin/graph.h"
#include "spin/sweeper.h"

namespace spinet::spin {

/// How far an anneal has come after so many sweeps, from 0 to 1; nothing once it is over.
using FractionAfter = FunctionRef<std::optional<double>(size_t sweeps)>;

/// The temperature as an anneal goes from 0 to 1.
class Schedule {
 public:
  /// From `hot` to `cold`; automatic is nearly linear over the last tenfold, and geometric above that.
  Schedule(Cooling shape, double hot, double cold) : shape_(shape), steps_{hot, cold} {}
  /// An equal share of the anneal at each temperature.
  explicit Schedule(std::vector<double> steps) : shape_(Cooling::given), steps_(std::move(steps)) {}

  double at(double fraction) const;

  /// The temperatures of so many sweeps, from the first to the last.
  std::vector<double> temperatures(size_t sweeps) const;

  /// The fraction at which sweep number `sweep` of `sweeps` runs.
  double fraction_of(size_t sweep, size_t sweeps) const;

 private:
  Cooling shape_;
  std::vector<double> steps_;
};

/// A schedule from where the graph starts to order to where it is frozen, judged by its fields in local minima.
Schedule automatic_schedule(const Graph& graph, const Sweeper& sweeper, Cooling shape = Cooling::automatic);

}  // namespace spinet::spin
