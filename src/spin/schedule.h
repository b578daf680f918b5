#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spin/graph.h"
#include "spin/sweeper.h"

namespace spinet::spin {

/// How far an anneal has come after so many sweeps, from 0 to 1; nothing once it is over.
using FractionAfter = FunctionRef<std::optional<double>(size_t sweeps)>;

/// The temperature as an anneal goes from 0 to 1.
class Schedule {
 public:
  /// A stretch that ends at the fraction `end`. The automatic shape is nearly linear over the last tenfold, and
  /// geometric above that.
  struct Leg {
    Cooling shape;
    double hot;
    double cold;
    double end = 1;
  };

  Schedule(Cooling shape, double hot, double cold) : legs_{{shape, hot, cold}} {}
  explicit Schedule(std::vector<Leg> legs) : legs_(std::move(legs)) {}
  /// An equal share of the anneal at each temperature.
  explicit Schedule(std::span<const double> steps);

  double at(double fraction) const;

  /// The temperatures of so many sweeps, from the first to the last.
  std::vector<double> temperatures(size_t sweeps) const;

  /// The fraction at which sweep number `sweep` of `sweeps` runs.
  double fraction_of(size_t sweep, size_t sweeps) const;

 private:
  std::vector<Leg> legs_;
};

/// A schedule from where the graph starts to order to where it is frozen, judged by its fields in local minima.
Schedule automatic_schedule(const Graph& graph, const Sweeper& sweeper, Cooling shape = Cooling::automatic);

}  // namespace spinet::spin
