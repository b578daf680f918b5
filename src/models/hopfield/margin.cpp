// The margin rule. Each unit is a logistic classifier that tells its clean pixel from a noisy copy of the others, and
// the two weights of a link are tied. So the fields around a pattern point back to it, which is what a wide basin is.

#include <algorithm>
#include <array>
#include <numeric>

#include "core/denormals.h"
#include "core/threads.h"
#include "kernels/rows.h"
#include "models/hopfield/rules.h"
#include "train/loop.h"
#include "train/update_rule.h"

namespace spinet::hopfield {
namespace {

class MarginLearner final : public Learner {
 public:
  static constexpr size_t kBatch = 96;
  // The parts of `rows_`, and the rows of `biases_`.
  enum Part : size_t { kCopies, kSlopes, kCopiesAgain, kParts };
  enum BiasRow : size_t { kBias, kGradient, kFirstMoment, kSecondMoment, kBiasRows };

  MarginLearner(const Patterns& patterns, std::uint64_t seed)
      : patterns_(patterns),
        n_(patterns.pixels()),
        random_(seed, "margin"),
        steps_(std::max<size_t>(16, ceil_div(4 * patterns.size(), kBatch))),
        weights_(n_, n_),
        moments_(2, weights_.storage().size()),
        biases_(padded_matrix(kBiasRows, n_)),
        rows_(padded_matrix(kParts * kBatch, n_)) {}

  void begin_epoch(size_t /*number*/) override {
    step_ = 0;
    loss_sum_ = 0;
  }

  double advance(double until, const RateSchedule& schedule, double elapsed) override {
    for (; share() < until; ++step_) take_step(schedule.at(elapsed + share()));
    return loss_sum_ / static_cast<double>(std::max<size_t>(step_, 1));
  }

  std::optional<double> end_epoch(Epoch& /*epoch*/) override { return std::nullopt; }

  double training_loss(size_t /*rows*/) override { return measure(); }
  // There is no validation and no bold driver, so the loop asks for no copies.
  void save(Copy /*copy*/) override {}
  void restore(Copy /*copy*/) override {}

  Net net() const { return round_weights(weights_, biases_.view()[kBias]); }

 private:
  double share() const { return static_cast<double>(step_) / static_cast<double>(steps_); }
  MatrixView<float> part(Part index) { return rows_.view().slice_rows(index * kBatch, kBatch); }

  // Most copies are nearly clean, so that the patterns themselves are stable; some are far off.
  Pattern draw_copy(size_t number) const {
    constexpr double kMostNoise = 0.3;
    Random random = random_.fork(number);
    Pattern copy = patterns_.copy(number % patterns_.size());
    add_noise(copy, kMostNoise * std::pow(random.uniform(), 4), random);
    return copy;
  }

  // Draws the next batch of copies, and finds the slopes of its log-loss.
  // Returns the mean probability that a unit gives to the wrong value.
  double measure() {
    constexpr size_t kLeastTaskWork = 1 << 21;
    std::array<double, kBatch> losses{};
    const size_t first_copy = taken_ * kBatch;
    parallel_blocks(kBatch, std::max<size_t>(24, kLeastTaskWork / (n_ * n_)), [&](size_t first, size_t count) {
      const FlushDenormals flush;
      for (size_t k = first; k < first + count; ++k) {
        spread_signs(draw_copy(first_copy + k).on, part(kCopies)[k]);
        std::ranges::copy(part(kCopies)[k], part(kCopiesAgain).row(k));
      }
      kernels::forward(part(kCopies).slice_rows(first, count), weights_, {biases_.row(kBias), count, n_, 0},
                       part(kSlopes).slice_rows(first, count), {.function = Activation::sigmoid});
      for (size_t k = first; k < first + count; ++k) {
        const std::span<float> slopes = part(kSlopes)[k];
        for_each_bit(patterns_[(first_copy + k) % patterns_.size()], [&](size_t i) { slopes[i] -= 1; });
        float loss = 0;
        for (float& slope : slopes) {
          if (std::abs(slope) < 1e-7F) slope = 0;  // as it rounds to where the pixel is on
          loss += std::abs(slope);
        }
        losses[k] = loss;
      }
    });
    return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(kBatch * n_);
  }

  void take_step(double rate) {
    loss_sum_ += measure();
    const kernels::Step step = UpdateRule{.optimizer = Optimizer::adam, .beta2 = 0.99}.step(rate, ++taken_);
    // The tied gradient X^T D + D^T X is one product of the stacks [X; D] and [D; X].
    step_weights(rows_.view().slice_rows(0, 2 * kBatch), rows_.view().slice_rows(kBatch, 2 * kBatch), step, weights_,
                 {moments_.row(0), moments_.row(1)});
    constexpr std::array<std::uint32_t, 1> kOnlyRow{0};
    kernels::add_rows(part(kSlopes), biases_.row(kGradient));
    kernels::step_rows(step,
                       {biases_.view().slice_rows(kBias, 1),
                        biases_.row(kGradient),
                        {biases_.row(kFirstMoment), biases_.row(kSecondMoment)}},
                       kOnlyRow);
  }

  const Patterns& patterns_;
  size_t n_;
  Random random_;
  size_t steps_;  // in an epoch
  size_t step_ = 0;
  size_t taken_ = 0;
  double loss_sum_ = 0;
  kernels::PackedMatrix weights_;
  Matrix<float> moments_;
  Matrix<float> biases_;
  Matrix<float> rows_;
};

}  // namespace

Net learn_margins(const Patterns& patterns, const Storage& storage, const Run& run, History& history) {
  MarginLearner learner(patterns, run.seed);
  // A step moves every weight by about the rate, and so a field by up to N times that.
  const double rate = std::min(0.1, 10 / static_cast<double>(patterns.pixels()));
  // With more pixels to go by, a unit has learnt sooner.
  const size_t epochs = std::clamp<size_t>(25'600 / patterns.pixels(), 20, 100);
  run_epochs(learner, {storage.epochs.value_or(epochs), storage.learning_rate.value_or(rate), Schedule::linear}, run,
             history);
  return learner.net();
}

}  // namespace spinet::hopfield
