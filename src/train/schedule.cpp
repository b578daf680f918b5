#include "train/schedule.h"

#include <cmath>
#include <numbers>

namespace spinet {

double RateSchedule::at(double time) const {
  const double done = time / epochs_;
  if (done < warm_up_) return rate_ * done / warm_up_;
  const double decayed = (done - warm_up_) / (1 - warm_up_);
  if (kind_ == Schedule::linear) return rate_ * (1 - decayed);
  if (kind_ == Schedule::cosine) return rate_ * (1 + std::cos(std::numbers::pi * decayed)) / 2;
  return rate_;
}

bool RateSchedule::observe(double error) {
  constexpr double kGrowth = 1.05;  // Vogl and others (1988)
  constexpr double kCut = 0.5;
  constexpr double kLeastGain = 1e-4;
  constexpr std::size_t kStalledEpochs = 3;
  if (kind_ == Schedule::bold_driver) {
    const bool fell = error <= best_error_;
    if (fell && std::isfinite(best_error_)) rate_ *= kGrowth;
    if (fell) best_error_ = error;
    if (!fell) rate_ *= kCut;
    return fell;
  }
  if (kind_ == Schedule::plateau) {
    if (error < best_error_ * (1 - kLeastGain)) {
      best_error_ = error;
      stalled_ = 0;
    } else if (++stalled_ == kStalledEpochs) {
      rate_ *= kCut;
      stalled_ = 0;
    }
  }
  return true;
}

}  // namespace spinet
