#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace spinet {

/// The mean, spread and range of the finite values that it is shown.
class ValueMoments {
 public:
  void add(double x) {
    if (!std::isfinite(x)) {
      has_missing_ = true;
      return;
    }
    if (count_ == 0) origin_ = x;  // sums around a real value keep a small spread on a large mean
    count_ += 1;
    sum_ += x - origin_;
    squares_ += (x - origin_) * (x - origin_);
    low_ = std::min(low_, x);
    high_ = std::max(high_, x);
    is_binary_ &= (x == 0) | (x == 1);
  }

  double mean() const { return count_ == 0 ? 0 : origin_ + sum_ / count_; }
  double variance() const { return count_ == 0 ? 0 : std::max(0.0, (squares_ - sum_ * sum_ / count_) / count_); }
  double low() const { return low_; }
  double high() const { return high_; }
  double range() const { return count_ == 0 ? 0 : high_ - low_; }
  bool has_missing() const { return has_missing_; }
  bool is_binary() const { return is_binary_; }

 private:
  double count_ = 0;
  double origin_ = 0;
  double sum_ = 0;
  double squares_ = 0;
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
  bool has_missing_ = false;
  bool is_binary_ = true;
};

}  // namespace spinet
