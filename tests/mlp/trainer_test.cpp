#include "models/mlp/trainer.h"

#include <gtest/gtest.h>

#include <numeric>

#include "core/threads.h"
#include "support/matrices.h"
#include "support/reference.h"

namespace spinet::testing {
namespace {

using mlp::Network;

/// Rows with three dense inputs, two set sparse ones, and a weight each.
struct ToyProblem {
  ToyProblem(size_t count, size_t sparse_cols, bool classification) : rows(count) {
    dense = normal_matrix(count, 3, random);
    values = normal_matrix(count, classification ? 0 : 3, random);
    sparse.cols = sparse_cols;
    for (size_t r = 0; r < count; ++r) {
      sparse.add(r % 2, static_cast<float>(random.normal()));
      sparse.add(2 + random.below(sparse_cols - 2), 1);
      sparse.end_row();
      classes.push_back(static_cast<std::int32_t>(random.below(3)));
      weights.push_back(static_cast<float>(0.5 + random.uniform()));
    }
    std::iota(rows.begin(), rows.end(), 0);
    examples = {{.rows = count, .dense = std::as_const(dense).view(), .sparse = sparse.view()},
                {.outputs = 3, .classes = classes, .values = values.view(), .weights = weights}};
  }

  Network network(const std::vector<size_t>& hidden, Activation activation) {
    Network net({3, sparse.cols, 3}, hidden, activation);
    for (float* weight : parameters(net)) *weight = static_cast<float>(0.6 * random.normal());
    return net;
  }

  static std::vector<float*> parameters(Network& net) {
    std::vector<float*> all;
    for (mlp::Layer& layer : net.layers) {
      for (size_t c = 0; c < layer.outputs(); ++c) {
        all.push_back(&layer.bias[c]);
        for (size_t r = 0; r < layer.weights.rows(); ++r) all.push_back(layer.weights.at(r, c));
      }
    }
    for (size_t i = 0; i < net.table.rows() * net.table.cols(); ++i) {
      all.push_back(&net.table(i / net.table.cols(), i % net.table.cols()));
    }
    return all;
  }

  /// The mean weighted loss in double precision, with `nudge` added to one parameter.
  double loss(const Network& net, Loss kind, const float* nudged = nullptr, double nudge = 0) const {
    const auto read = [&](const float& weight) { return weight + (&weight == nudged ? nudge : 0); };
    double total = 0;
    for (const size_t row : rows) {
      std::vector<double> x(dense.row(row), dense.row(row) + 3);
      for (const mlp::Layer& layer : net.layers) {
        std::vector<double> y(layer.outputs());
        for (size_t c = 0; c < y.size(); ++c) {
          y[c] = read(layer.bias[c]);
          for (size_t r = 0; r < x.size(); ++r) y[c] += x[r] * read(*layer.weights.at(r, c));
          for (size_t i = sparse.offsets[row]; &layer == net.layers.data() && i < sparse.offsets[row + 1]; ++i) {
            y[c] += sparse.values[i] * read(net.table(sparse.indices[i], c));
          }
          if (&layer != &net.layers.back()) y[c] = reference_activation(net.activation, y[c]);
        }
        x = y;
      }
      std::vector<double> target(values.row(row), values.row(row) + values.cols());
      target.resize(3);
      if (values.cols() == 0) target[classes[row]] = 1;
      total += weights[row] * reference_loss(kind, x, target, values.cols() == 0);
    }
    return total / static_cast<double>(rows.size());
  }

  void train_epoch(Network& net, const mlp::Descent& descent, double rate, size_t threads = 1) const {
    mlp::Trainer trainer(net, examples, rows.size(), descent, Random(0, "order"), threads);
    trainer.begin_epoch();
    trainer.begin_window(1, rows);
    trainer.advance(1, {Schedule::constant, rate, 1}, 0);
  }

  Random random{1, "toy"};
  std::vector<std::uint32_t> rows;
  Matrix<float> dense;
  Matrix<float> values;
  SparseMatrix sparse;
  std::vector<std::int32_t> classes;
  std::vector<float> weights;
  Examples examples;
};

/// One step of gradient descent at a rate of 1 moves each weight by minus its gradient.
void check_gradient(ToyProblem& problem, Activation activation, Loss loss, double l2 = 0) {
  Network before = problem.network({4, 3}, activation);
  Network after = before;
  problem.train_epoch(after, {{loss}, {.l2 = l2}, problem.rows.size()}, 1);
  const std::vector<float*> old_values = ToyProblem::parameters(before);
  const std::vector<float*> new_values = ToyProblem::parameters(after);
  const double base = problem.loss(before, loss);
  for (size_t i = 0; i < std::min<size_t>(old_values.size(), 70); ++i) {
    const auto is_bias = [&](const mlp::Layer& layer) {
      return old_values[i] >= layer.bias.data() && old_values[i] < layer.bias.data() + layer.bias.size();
    };
    const double penalty = std::any_of(before.layers.begin(), before.layers.end(), is_bias) ? 0 : l2 * *old_values[i];
    const double slope = (problem.loss(before, loss, old_values[i], 1e-7) - base) / 1e-7;
    ASSERT_NEAR(*old_values[i] - *new_values[i], slope + penalty, 2e-5 * (1 + std::abs(slope))) << "parameter " << i;
  }
}

TEST(Trainer, GradientsAgreeWithFiniteDifferences) {
  for (const Activation activation :
       {Activation::identity, Activation::relu, Activation::sigmoid, Activation::tanh, Activation::silu}) {
    for (const Loss loss : {Loss::mse, Loss::cross_entropy, Loss::binary_cross_entropy, Loss::mae, Loss::huber}) {
      for (const bool classification : {true, false}) {
        if (!classification && (loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy)) continue;
        SCOPED_TRACE(std::string(name_of(activation)) + " " + std::string(name_of(loss)));
        ToyProblem problem(5, 4, classification);
        check_gradient(problem, activation, loss);
      }
    }
  }
}

TEST(Trainer, ABatchOfSeveralPassesIsOneStepAndL2SparesBiases) {
  ToyProblem problem(530, 4, true);
  check_gradient(problem, Activation::tanh, Loss::cross_entropy, 0.1);
}

TEST(Trainer, WideSparseInputsTakeTheSameGradient) {
  ToyProblem problem(9, 2000, false);
  check_gradient(problem, Activation::tanh, Loss::mse);
}

TEST(Trainer, ThreadsChangeNoBit) {
  ToyProblem problem(300, 700, true);
  Network alone = problem.network({150, 100}, Activation::silu);
  Network shared = alone;
  const mlp::Descent descent{{Loss::cross_entropy, 0.1, 0.2}, {.optimizer = Optimizer::adam, .weight_decay = 0.1}, 130};
  problem.train_epoch(alone, descent, 0.01, 1);
  problem.train_epoch(shared, descent, 0.01, 3);
  State first;
  State second;
  alone.store(first, "");
  shared.store(second, "");
  EXPECT_TRUE(first.tensors == second.tensors);
}

TEST(Trainer, BytesLearnAsFloatsDoAndThreadsChangeNoBit) {
  constexpr size_t kRows = 250;
  constexpr size_t kPixels = 301;
  ToyProblem problem(kRows, 3, true);
  std::vector<std::uint8_t> bytes(kRows * kPixels);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = i / 9 % 3 == 0 ? problem.random.below(256) : 0;
  const std::vector<float> floats(bytes.begin(), bytes.end());
  const std::vector<float> scale(kPixels, 0.01F);
  const std::vector<float> shift(kPixels, -0.4F);
  for (const size_t width : {50, 250}) {  // the threads split the rows, and then the columns
    Network start({kPixels, 0, 3}, std::vector{width}, Activation::tanh);
    for (float* weight : ToyProblem::parameters(start)) *weight = static_cast<float>(0.1 * problem.random.normal());
    const auto trained = [&](const auto& values, size_t threads) {
      using View = MatrixView<std::remove_reference_t<decltype(values[0])>>;
      problem.examples.features = {kRows, View{values.data(), kRows, kPixels}, scale, shift};
      Network net = start;
      problem.train_epoch(net, {{Loss::cross_entropy}, {.optimizer = Optimizer::momentum}, 150}, 0.1, threads);
      return net.layers[0].weights.row_major();
    };
    const std::vector<float> from_bytes = trained(bytes, 1);
    const std::vector<float> from_floats = trained(floats, 1);
    EXPECT_EQ(from_bytes, trained(bytes, 2));
    EXPECT_NE(from_bytes, start.layers[0].weights.row_major());
    for (size_t i = 0; i < from_bytes.size(); ++i) ASSERT_NEAR(from_bytes[i], from_floats[i], 1e-6);
  }
}

TEST(UpdateRule, AdamsFirstStepIsTheRate) {
  ReferenceWeight weight;
  weight.step(UpdateRule{Optimizer::adam}.step(0.01, 1), 123);
  EXPECT_NEAR(weight.value, -0.01, 1e-6);
}

TEST(RateSchedule, FollowsItsShape) {
  EXPECT_DOUBLE_EQ(RateSchedule(Schedule::constant, 2, 10).at(7), 2);
  EXPECT_DOUBLE_EQ(RateSchedule(Schedule::linear, 2, 10).at(7.5), 0.5);
  EXPECT_NEAR(RateSchedule(Schedule::cosine, 2, 9).at(3), 1.5, 1e-12);
  EXPECT_DOUBLE_EQ(RateSchedule(Schedule::linear, 2, 10, 0.2).at(1), 1);

  RateSchedule plateau(Schedule::plateau, 2, 10);
  for (const double error : {3, 2, 2, 2}) plateau.observe(error);
  EXPECT_EQ(plateau.at(4), 2);
  plateau.observe(2);
  EXPECT_EQ(plateau.at(5), 1);

  RateSchedule bold(Schedule::bold_driver, 2, 10);
  EXPECT_TRUE(bold.observe(3) && bold.observe(2));
  EXPECT_DOUBLE_EQ(bold.at(1), 2.1);
  EXPECT_FALSE(bold.observe(NAN));
  EXPECT_DOUBLE_EQ(bold.at(2), 1.05);
}

}  // namespace
}  // namespace spinet::testing
