#include "kernels/gaussian_units.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/random.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

constexpr size_t kUnits = 21;  // no whole number of vectors
constexpr float kBeta = 0.7F;

std::vector<float> spaced(float first, float step) {
  std::vector<float> values(kUnits);
  for (size_t i = 0; i < kUnits; ++i) values[i] = first + step * static_cast<float>(i);
  return values;
}

double tempered(float precision) { return 1 - kBeta + double{kBeta} * precision; }

TEST(GaussianUnits, DrawsAreNormalAndIndependent) {
  const std::vector<float> inputs = spaced(-3, 0.4F);
  const std::vector<float> precisions = spaced(0.1F, 1.2F);
  for_each_simd_level([&] {
    Random random(1, "gaussians");
    std::vector<double> scores;
    std::vector<float> states(kUnits);
    for (size_t row = 0; row < 2000; ++row) {
      kernels::draw_gaussians(inputs.data(), precisions, kBeta, random.bits(), states.data());
      for (size_t i = 0; i < kUnits; ++i) {
        const double precision = tempered(precisions[i]);
        scores.push_back((states[i] - inputs[i] / precision) * std::sqrt(precision));
      }
    }
    const auto count = static_cast<double>(scores.size());
    double products = 0;
    for (size_t i = 1; i < scores.size(); ++i) products += scores[i - 1] * scores[i];
    EXPECT_LT(std::abs(products), 4 * std::sqrt(count));
    std::ranges::sort(scores);
    double farthest = 0;  // Kolmogorov's statistic
    for (size_t i = 0; i < scores.size(); ++i) {
      const double below = std::erfc(-scores[i] / std::numbers::sqrt2) / 2;
      farthest = std::max(farthest, std::abs(below - static_cast<double>(i) / count));
    }
    EXPECT_LT(farthest, 2 / std::sqrt(count));
  });
}

TEST(GaussianUnits, LogSumIsThatOfTheIntegral) {
  const std::vector<float> inputs = spaced(-1, 0.4F);
  const std::vector<float> precisions = spaced(0.1F, 1.2F);
  double expected = 0;
  for (size_t i = 0; i < kUnits; ++i) {
    constexpr double kStep = 0.02;
    double integral = 0;
    for (int k = -1000; k <= 1000; ++k) {
      const double v = k * kStep;
      integral += kStep * std::exp(inputs[i] * v - tempered(precisions[i]) * v * v / 2);
    }
    expected += std::log(integral);
  }
  for_each_simd_level(
      [&] { EXPECT_NEAR(kernels::gaussian_log_sum(inputs.data(), precisions, kBeta), expected, 1e-4); });
}

TEST(GaussianUnits, SquaresAddUpByColumn) {
  const std::vector<float> values = spaced(-5, 1);
  for_each_simd_level([&] {
    std::vector<float> sums(7, 1);
    kernels::add_column_squares({values.data(), 3, 7}, 0.5F, sums.data());
    for (size_t i = 0; i < 7; ++i) {
      EXPECT_EQ(sums[i], 1 + (std::pow(values[i], 2) + std::pow(values[i + 7], 2) + std::pow(values[i + 14], 2)) / 2);
    }
  });
}

}  // namespace
}  // namespace spinet::testing
