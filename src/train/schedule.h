#pragma once

#include <cstddef>
#include <limits>

#include "spinet/choices.h"

namespace spinet {

/// The learning rate at each moment of training.
class RateSchedule {
 public:
  /// The rate rises from zero over the share `warm_up` of all epochs.
  RateSchedule(Schedule kind, double rate, std::size_t epochs, double warm_up = 0)
      : kind_(kind), rate_(rate), epochs_(static_cast<double>(epochs)), warm_up_(warm_up) {}

  /// `time` counts epochs from 0, with the part of the current one that is done.
  double at(double time) const;

  /// The same rates, with time counted in so many parts of an epoch.
  RateSchedule in_parts(std::size_t parts) const {
    RateSchedule finer = *this;
    finer.epochs_ *= static_cast<double>(parts);
    return finer;
  }

  /// Tells the adaptive kinds of an epoch's error. Returns false where the bold driver wants that epoch undone.
  bool observe(double error);

 private:
  Schedule kind_;
  double rate_;
  double epochs_;
  double warm_up_;
  double best_error_ = std::numeric_limits<double>::infinity();
  std::size_t stalled_ = 0;
};

}  // namespace spinet
