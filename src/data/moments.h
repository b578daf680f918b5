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

  /// Takes in the values that `other` was shown.
  void add(const ValueMoments& other) {
    if (count_ == 0) origin_ = other.origin_;
    const double shift = other.count_ == 0 ? 0 : other.origin_ - origin_;
    count_ += other.count_;
    sum_ += other.sum_ + other.count_ * shift;
    squares_ += other.squares_ + shift * (2 * other.sum_ + other.count_ * shift);
    low_ = std::min(low_, other.low_);
    high_ = std::max(high_, other.high_);
    has_missing_ = has_missing_ || other.has_missing_;
    is_binary_ = is_binary_ && other.is_binary_;
  }

  bool empty() const { return count_ == 0; }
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

/// A sample's moments, which do not depend on the order of the rows even in their last bits. Those of `all` rows take
/// their place if the sample's spread is far off, as it is where a few values are huge.
inline const ValueMoments& trusted_moments(const ValueMoments& sample, const ValueMoments& all) {
  constexpr double kMostRatio = 4;  // of the variances
  const auto [least, most] = std::minmax({sample.variance(), all.variance()});
  return all.empty() || most <= kMostRatio * least ? sample : all;
}

}  // namespace spinet
