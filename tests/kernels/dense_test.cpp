#include "kernels/dense.h"

#include <array>
#include <numeric>

#include "kernels/loss.h"
#include "kernels/rows.h"
#include "support/matrices.h"
#include "support/reference.h"
#include "support/simd.h"

namespace spinet::testing {
namespace {

struct ProductShape {
  size_t rows, depth, cols;
};

// Around the edges of tiles, panels and depth blocks; a lone row has tiles of its own.
constexpr auto kAwkwardShapes = std::to_array<ProductShape>(
    {{1, 1, 1}, {1, 17, 211}, {2, 0, 5}, {7, 23, 47}, {13, 49, 65}, {3, 1031, 17}, {19, 5, 129}, {4, 16, 32}});
constexpr auto kRules = std::to_array({Optimizer::sgd, Optimizer::momentum, Optimizer::adam, Optimizer::rprop});
constexpr auto kActivations =
    std::to_array({Activation::identity, Activation::relu, Activation::sigmoid, Activation::tanh, Activation::silu});

/// Rounding errors in a sum of unit-sized products add up like a random walk over terms that grow like one.
double sum_tolerance(size_t depth) { return 2e-6 + 2e-7 * static_cast<double>(depth); }

kernels::Step test_step(Optimizer rule) { return {rule, 0.05F, 0.01F, 0.99F, 0.9F, 0.95F, 0.01F}; }

TEST(Dense, ForwardMatchesDoublePrecision) {
  for_each_simd_level([] {
    Random random(1, "forward");
    size_t turn = 0;
    for (const auto [rows, depth, cols] : kAwkwardShapes) {
      const Matrix<float> in = normal_matrix(rows, depth, random);
      const Matrix<float> weights = normal_matrix(depth, cols, random);
      const Matrix<float> bias = normal_matrix(1, cols, random);
      for (const bool with_slopes : {false, true}) {
        const Activation function = kActivations[turn++ % kActivations.size()];
        Matrix<float> out = padded_matrix(rows, cols);
        Matrix<float> slopes = padded_matrix(rows, cols);
        kernels::forward(in.view(), kernels::PackedMatrix(weights.view()), {bias.row(0), rows, cols, 0}, out.view(),
                         {function, {}, with_slopes ? slopes.row(0) : nullptr});
        for (size_t i = 0; i < rows * cols; ++i) {
          const size_t r = i / cols;
          const size_t c = i % cols;
          double sum = bias(0, c);
          for (size_t k = 0; k < depth; ++k) sum += static_cast<double>(in(r, k)) * weights(k, c);
          ASSERT_NEAR(out(r, c), reference_activation(function, sum), sum_tolerance(depth));
          const double rise = reference_activation(function, sum + 1e-6) - reference_activation(function, sum - 1e-6);
          ASSERT_NEAR(slopes(r, c), with_slopes ? rise / 2e-6 : 0, sum_tolerance(depth));
        }
      }
    }
  });
}

TEST(Dense, ARowDoesNotDependOnItsNeighbours) {
  for_each_simd_level([] {
    Random random(2, "rows");
    const Matrix<float> in = normal_matrix(11, 37, random);
    const kernels::PackedMatrix weights(normal_matrix(37, 150, random).view());
    Matrix<float> together = padded_matrix(11, 150);
    Matrix<float> alone = padded_matrix(1, 150);
    kernels::forward(in.view(), weights, {}, together.view(), {Activation::silu});
    for (size_t r = 0; r < in.rows(); ++r) {
      kernels::forward(in.view().slice_rows(r, 1), weights, {}, alone.view(), {Activation::silu});
      ASSERT_TRUE(std::equal(alone.row(0), alone.row(0) + 150, together.row(r)));
    }
  });
}

TEST(Dense, BackwardMatchesDoublePrecision) {
  for_each_simd_level([] {
    Random random(3, "backward");
    for (const auto [rows, depth, cols] : kAwkwardShapes) {
      const Matrix<float> deltas = normal_matrix(rows, depth, random);
      const Matrix<float> weights = normal_matrix(cols, depth, random);
      const Matrix<float> slopes = normal_matrix(rows, cols, random, 0.3);
      kernels::PackedMatrix transposed(depth, cols);
      kernels::transpose(kernels::PackedMatrix(weights.view()), transposed);
      for (const bool relu : {false, true}) {
        Matrix<float> out = padded_matrix(rows, cols);
        kernels::backward(deltas.view(), transposed, slopes.row(0), relu, out.view());
        for (size_t i = 0; i < rows * cols; ++i) {
          double sum = 0;
          for (size_t k = 0; k < depth; ++k) sum += static_cast<double>(deltas(i / cols, k)) * weights(i % cols, k);
          const double slope = slopes(i / cols, i % cols);
          ASSERT_NEAR(out(i / cols, i % cols), sum * (relu ? slope > 0 : slope), sum_tolerance(depth));
        }
      }
    }
  });
}

void check_learning(Optimizer rule, size_t rows, size_t inputs, size_t outputs, Random& random) {
  const Matrix<float> start = normal_matrix(inputs, outputs, random);
  kernels::PackedMatrix weights(start.view());
  kernels::PackedMatrix transposed(outputs, inputs);
  std::array<AlignedVector<float>, 3> memory;
  memory.fill(AlignedVector<float>(weights.storage().size()));
  std::vector<ReferenceWeight> expected;
  for (size_t i = 0; i < inputs * outputs; ++i) expected.push_back({start(i / outputs, i % outputs)});

  const kernels::Step step = test_step(rule);
  for (int round = 0; round < 3; ++round) {  // each batch arrives in two passes
    const Matrix<float> in = normal_matrix(rows, inputs, random);
    const Matrix<float> deltas = normal_matrix(rows, outputs, random);
    for (const size_t first : {size_t{0}, size_t{1}}) {
      const size_t count = first == 0 ? 1 : rows - 1;
      const kernels::Learn target{
          &weights, &transposed, {memory[0].data(), memory[1].data()}, memory[2].data(), first == 0 ? nullptr : &step};
      for (size_t col = 0; col < outputs; col += weights.panel()) {
        for (size_t row = 0; row < inputs; row += 32) {
          kernels::learn(in.view().slice_rows(first, count), deltas.view().slice_rows(first, count),
                         {row, std::min<size_t>(32, inputs - row), col}, target);
        }
      }
    }
    for (size_t i = 0; i < expected.size(); ++i) {
      double gradient = 0;
      for (size_t r = 0; r < rows; ++r) gradient += static_cast<double>(in(r, i / outputs)) * deltas(r, i % outputs);
      expected[i].step(step, gradient);
    }
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_NEAR(*weights.at(i / outputs, i % outputs), expected[i].value, 1e-5);
    ASSERT_EQ(*weights.at(i / outputs, i % outputs), *transposed.at(i % outputs, i / outputs));
  }
}

TEST(Dense, EveryRuleLearnsAsInDoublePrecision) {
  for_each_simd_level([] {
    Random random(4, "learn");
    for (const Optimizer rule : kRules) {
      SCOPED_TRACE(static_cast<int>(rule));
      check_learning(rule, 2, 1, 1, random);
      check_learning(rule, 5, 39, 83, random);
    }
  });
}

TEST(Dense, DropoutKeepsTheMeanAndTreatsNeighboursApart) {
  for_each_simd_level([] {
    constexpr size_t kSide = 200;
    Matrix<float> out = padded_matrix(kSide, kSide);
    Matrix<float> slopes = padded_matrix(kSide, kSide);
    const std::vector<float> ones(padded(kSide), 1);
    kernels::forward({nullptr, kSide, 0}, {0, kSide}, {ones.data(), kSide, kSide, 0}, out.view(),
                     {Activation::relu, {0.25F, 7}, slopes.row(0)});
    double mean = 0;
    double both_dropped = 0;
    for (size_t i = 0; i < kSide * kSide; ++i) {
      const float unit = out(i / kSide, i % kSide);
      ASSERT_EQ(unit, slopes(i / kSide, i % kSide));
      mean += unit / (kSide * kSide);
      both_dropped += (unit == 0 && out(i / kSide, (i + 1) % kSide) == 0 ? 1.0 : 0.0) / (kSide * kSide);
    }
    EXPECT_NEAR(mean, 1, 0.01);
    EXPECT_NEAR(both_dropped, 0.25 * 0.25, 0.005);
  });
}

TEST(Rows, GatherScalesBytesAndFloats) {
  for_each_simd_level([] {
    for (const size_t cols : {3, 16, 37}) {
      Random random(5, "gather");
      Matrix<float> floats = normal_matrix(4, cols, random);
      floats(3, cols - 1) = NAN;
      std::vector<std::uint8_t> bytes(4 * cols);
      for (std::uint8_t& byte : bytes) byte = random.bits();
      const Matrix<float> affine = normal_matrix(2, cols, random);
      const std::array<std::uint32_t, 2> rows{3, 1};
      Features features{4, std::as_const(floats).view(), affine.view()[0], affine.view()[1]};
      Matrix<float> from_floats = padded_matrix(2, cols);
      Matrix<float> from_bytes = padded_matrix(2, cols);
      kernels::gather(features, rows, rows, from_floats.view());
      features.dense = MatrixView<const std::uint8_t>{bytes.data(), 4, cols};
      kernels::gather(features, rows, rows, from_bytes.view());
      for (size_t c = 0; c < cols; ++c) {
        EXPECT_NEAR(from_floats(1, c), floats(1, c) * affine(0, c) + affine(1, c), 1e-5);
        EXPECT_NEAR(from_bytes(0, c), bytes[3 * cols + c] * affine(0, c) + affine(1, c), 1e-4);
      }
      EXPECT_EQ(from_floats(0, cols - 1), 0);
    }
  });
}

TEST(Rows, LookUpAndScatterAreTheSparseProducts) {
  for_each_simd_level([] {
    for (const size_t cols : {5, 48, 241}) {
      Random random(6, "look up");
      const SparseMatrix in{4, {0, 2, 2, 3}, {0, 3, 3}, {0.5F, -2, 3}};
      const std::array<std::uint32_t, 3> rows{2, 1, 0};
      const Matrix<float> table = normal_matrix(4, cols, random);
      const Matrix<float> bias = normal_matrix(1, cols, random);
      Matrix<float> out = padded_matrix(3, cols);
      Matrix<float> sums = padded_matrix(5, cols);
      kernels::look_up(in.view(), rows, table.view(), bias.row(0), out.view());
      kernels::scatter(in.view(), rows, out.view(), sums.view());
      kernels::add_rows(out.view(), sums.row(4));
      for (size_t c = 0; c < cols; ++c) {
        EXPECT_EQ(out(1, c), bias(0, c));
        EXPECT_NEAR(out(2, c), bias(0, c) + 0.5 * table(0, c) - 2.0 * table(3, c), 1e-5);
        EXPECT_NEAR(sums(3, c), 3.0 * out(0, c) - 2.0 * out(2, c), 1e-5);
        EXPECT_NEAR(sums(4, c), out(0, c) + out(1, c) + out(2, c), 1e-5);
      }
    }
  });
}

TEST(Rows, KnotsStepAsTheirDifferencesWould) {
  for_each_simd_level([] {
    constexpr size_t kCols = 19;
    for (const Optimizer rule : kRules) {
      Random random(7, "knots");
      kernels::Step step = test_step(rule);
      step.l2 = 0;
      Matrix<float> weights = padded_matrix(5, kCols);  // knots 1 to 4, of which 2 is the middle
      std::array moments{weights, weights};
      std::array<ReferenceWeight, 3> differences;
      for (int round = 0; round < 3; ++round) {
        Matrix<float> g = normal_matrix(5, kCols, random);
        differences[0].step(step, g(1, 18));
        differences[1].step(step, g(3, 18) + g(4, 18));
        differences[2].step(step, g(4, 18));
        kernels::step_knots(step, {weights.view(), g.row(0), {moments[0].row(0), moments[1].row(0)}}, {1, 4, 1});
        EXPECT_EQ(g(2, 18) + g(4, 18), 0);
      }
      EXPECT_NEAR(weights(1, 18), differences[0].value, 1e-5);
      EXPECT_EQ(weights(2, 18), 0);
      EXPECT_NEAR(weights(4, 18), differences[1].value + differences[2].value, 1e-5);
    }
  });
}

void check_loss(Loss loss, bool classes, size_t cols) {
  constexpr size_t kRows = 19;
  Random random(8, "loss");
  const Matrix<float> logits = normal_matrix(kRows, cols, random, 2);
  const Matrix<float> values = normal_matrix(kRows, cols, random);
  std::vector<std::int32_t> labels(kRows);
  for (std::int32_t& label : labels) label = static_cast<std::int32_t>(random.below(cols));
  const std::vector<float> weights(kRows, 0.5F);
  std::vector<float> losses(kRows);
  std::vector<float> mistakes(kRows);
  Matrix<float> deltas = padded_matrix(kRows, cols);
  kernels::loss_and_deltas({loss, logits.view(), classes ? labels.data() : nullptr, values.view(), 0.125F,
                            weights.data(), deltas.view(), losses.data(), mistakes.data()});
  for (size_t r = 0; r < kRows; ++r) {
    std::vector<double> z(logits.row(r), logits.row(r) + cols);
    std::vector<double> t(values.row(r), values.row(r) + cols);
    for (size_t c = 0; classes && c < cols; ++c) t[c] = 0.125 / cols + (static_cast<int>(c) == labels[r] ? 0.875 : 0);
    const double expected = reference_loss(loss, z, t, classes);
    ASSERT_NEAR(losses[r], expected, 2e-6 * (1 + expected));
    ASSERT_EQ(mistakes[r], classes && std::max_element(z.begin(), z.end()) - z.begin() != labels[r]);
    z[r % cols] += 1e-7;
    ASSERT_NEAR(deltas(r, r % cols), 0.5 * (reference_loss(loss, z, t, classes) - expected) / 1e-7, 1e-5);
    ASSERT_EQ(deltas(r, padded(cols) - 1), 0);
  }
}

TEST(Losses, MatchDoublePrecisionAndFiniteDifferences) {
  for_each_simd_level([] {
    for (const size_t cols : {2, 37}) {
      for (const Loss loss : {Loss::cross_entropy, Loss::binary_cross_entropy}) check_loss(loss, true, cols);
      for (const Loss loss : {Loss::mse, Loss::mae, Loss::huber}) {
        check_loss(loss, true, cols);
        check_loss(loss, false, cols - 1);
      }
    }
  });
}

TEST(Losses, StayFiniteOnHugeLogits) {
  for_each_simd_level([] {
    for (const Loss loss : {Loss::cross_entropy, Loss::binary_cross_entropy}) {
      Matrix<float> logits = padded_matrix(1, 2);
      Matrix<float> deltas = padded_matrix(1, 2);
      logits(0, 0) = 1000;
      logits(0, 1) = -1000;
      const std::int32_t label = 1;
      const float weight = 1;
      float value = 0;
      float mistake = 0;
      kernels::loss_and_deltas({loss, logits.view(), &label, {}, 0, &weight, deltas.view(), &value, &mistake});
      EXPECT_FLOAT_EQ(value, 2000);
      EXPECT_FLOAT_EQ(deltas(0, 0), 1);
      EXPECT_FLOAT_EQ(deltas(0, 1), -1);
    }
  });
}

TEST(Losses, SoftmaxOfLogSigmoidsNormalisesThem) {
  for_each_simd_level([] {
    Random random(9, "softmax");
    const Matrix<float> logits = normal_matrix(18, 21, random, 5);
    Matrix<float> out = logits;
    kernels::log_sigmoid(out.view());
    kernels::softmax(out.view(), 2);
    for (size_t r = 0; r < logits.rows(); ++r) {
      const auto square = [&](size_t c) {
        return std::pow(reference_activation(Activation::sigmoid, logits(r, c)), 2);
      };
      double sum = 0;
      for (size_t c = 0; c < logits.cols(); ++c) sum += square(c);
      for (size_t c = 0; c < logits.cols(); ++c) ASSERT_NEAR(out(r, c), square(c) / sum, 1e-5 * square(c) / sum);
    }
  });
}

}  // namespace
}  // namespace spinet::testing
