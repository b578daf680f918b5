#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/archive.h"
#include "core/errors.h"
#include "kernels/loss.h"
#include "kernels/online.h"
#include "models/linear/linear.h"
#include "models/linear/online_learner.h"
#include "train/loss_selection.h"
#include "train/weight_start.h"

namespace spinet::linear {
namespace {

/// Widrow and Hoff (1960): w += rate * (d - o) * x. That is the slope of the squared error for a linear output and of
/// the cross-entropy for a sigmoid; any other loss puts its own slope in the place of o - d.
class DeltaLearner final : public OnlineLearner {
 public:
  DeltaLearner(const FitJob& job, Activation activation, Loss loss)
      : OnlineLearner(job), loss_(loss), wanted_(units_.bias.size()), steps_(units_.bias.size()) {
    model_.output = activation == Activation::identity ? Output::identity : Output::sigmoid;
    if (loss == Loss::cross_entropy) model_.output = Output::softmax;
    if (loss == Loss::cross_entropy && units_.count() == 1)
      loss_ = Loss::binary_cross_entropy;  // the same, for two classes
    model_.settings["activation"] = name_of(activation);
    model_.settings["loss"] = name_of(loss);
    if (job.resumed == nullptr) draw_weights();
  }

  LoopOptions loop() const {
    constexpr size_t kEpochsForClasses = 100;  // further ones mostly learn rare values by heart
    LoopOptions loop =
        linear_loop(job_, safe_rate(), job_.options.recipe == Recipe::plain ? Schedule::constant : Schedule::linear);
    const bool is_open_ended = !job_.options.epochs && !job_.options.target_error;
    if (is_open_ended && model_.output != Output::identity) loop.epochs = std::min(loop.epochs, kEpochsForClasses);
    return loop;
  }

  LinearModel fit() {
    const std::optional<double> target = job_.options.target_error;
    const auto is_done = [&] { return target && total_ < *target; };
    train(loop(), is_done);
    if (!target) model_.settings.erase("converged");
    if (job_.history.interrupted) return std::move(model_);
    const size_t epochs = job_.history.epochs.size();
    if (is_done()) {
      job_.run.notice(fmt::format(
          "The delta rule reached the target error in epoch {}: the total squared error is {:.6g}, under {:g}.", epochs,
          total_, *target));
    } else {
      job_.run.notice(fmt::format("The delta rule ran out of epochs after {}: the total squared error is {:.6g}{}.",
                                  epochs, total_,
                                  target ? fmt::format(", so the target error {:g} was not reached", *target) : ""));
    }
    return std::move(model_);
  }

  void begin_epoch(size_t number) override {
    OnlineLearner::begin_epoch(number);
    total_ = 0;
  }

  void transfer(Archive& archive) override {
    OnlineLearner::transfer(archive);
    archive(total_);
  }

 private:
  void draw_weights() {
    const WeightStart start(job_.options.init.empty() ? "uniform:0.1" : job_.options.init);
    Random random(job_.run.seed, "start");
    // A rare word would keep its random start for good, so sparse inputs start at zero unless a start is asked for.
    // So do very many numbers, whose random weights would add up to more than the rows can ever undo.
    constexpr size_t kMostDrawnNumbers = 200;
    const bool draws_all = !job_.options.init.empty() || job_.options.recipe == Recipe::plain;
    const size_t drawn_numbers = units_.dense.cols() <= kMostDrawnNumbers ? units_.dense.cols() : 0;
    for (size_t unit = 0; unit < units_.count(); ++unit) {
      units_.bias[unit] = start.bias(random);
      for (size_t input = 0; input < (draws_all ? units_.inputs() : drawn_numbers); ++input) {
        units_.weight(unit, input) = start.weight(random, units_.inputs(), units_.count());
      }
    }
  }

  /// A linear output is stable while rate * |x|^2 < 2 for every row. A sigmoid's slope is bounded, and bears more.
  double safe_rate() const {
    if (job_.options.learning_rate) return *job_.options.learning_rate;
    double total = 0;
    double largest = 0;
    const auto measure_length = [&](const Example& example) {
      float squares = 1;
      kernels::add_dot_products({example.dense, 1, units_.dense.cols()}, example.dense, &squares);
      const SparseView& in = *example.sparse;
      for (size_t i = in.cols > 0 ? in.offsets[example.row] : 0; in.cols > 0 && i < in.offsets[example.row + 1]; ++i) {
        squares += in.values[i] * in.values[i];
      }
      const double length = squares * job_.train.answers.weight(example.row);
      total += length;
      largest = std::max(largest, length);
    };
    job_.feed.for_each_window([&] { for_each_example(job_.train.features, rows_at_hand(), measure_length); });
    const double mean = job_.feed.sum(total) / static_cast<double>(job_.rows);
    largest = job_.feed.largest(largest);
    // A rank takes only its share of the steps, and averaging removes the noise of longer ones.
    const auto longer = static_cast<double>(std::min<size_t>(job_.feed.rank_count(), 4));
    return model_.output == Output::identity ? std::min(0.2 * longer / mean, 1.5 / largest) : longer / mean;
  }

  /// Leaves the wanted outputs in `wanted_`, and `factor` times the loss's slopes in `steps_`.
  double measure(std::uint32_t row, const float* sums, float factor) {
    const Answers& answers = job_.train.answers;
    const size_t count = units_.count();
    std::int32_t label = 0;
    if (answers.is_classification()) {
      label = answers.classes[row];
      for (size_t unit = 0; unit < count; ++unit)
        wanted_[unit] = label == static_cast<int>(count == 1 ? 1 : unit) ? 1 : 0;
      if (count == 1) label = 1 - label;  // the one unit stands for the second class; 1 is a class without a unit
    } else {
      std::ranges::copy(answers.values[row], wanted_.begin());
    }
    float loss = 0;
    float mistake = 0;
    kernels::loss_and_deltas({.loss = loss_,
                              .logits = {sums, 1, count, steps_.size()},
                              .classes = model_.output == Output::identity ? nullptr : &label,
                              .targets = {wanted_.data(), 1, count, steps_.size()},
                              .weights = &factor,
                              .deltas = {steps_.data(), 1, count, steps_.size()},
                              .losses = &loss,
                              .mistakes = &mistake});
    return loss;
  }

  double loss_of(std::uint32_t row, const float* sums) override { return measure(row, sums, 1); }

  double learn(const Example& example, const float* sums, float rate) override {
    const Answers& answers = job_.train.answers;
    const double loss = measure(example.row, sums, 1);
    const bool slope_is_error =
        model_.output == Output::identity || loss_ == Loss::cross_entropy || loss_ == Loss::binary_cross_entropy;
    for (size_t unit = 0; unit < units_.count(); ++unit) {
      double error = model_.output == Output::identity ? sums[unit] - wanted_[unit]
                     : slope_is_error                  ? steps_[unit]
                                                       : 1 / (1 + std::exp(-sums[unit])) - wanted_[unit];
      if (!answers.is_classification()) error *= answers.units[unit];
      total_ += answers.weight(example.row) * error * error;
      steps_[unit] *= -rate;
    }
    units_.step(example, steps_.data());
    return loss;
  }

  void publish(Epoch& epoch) override {
    epoch.training["total_error"] = total_ = job_.feed.sum(total_);
    model_.units = units_;
  }

  Loss loss_;
  AlignedVector<float> wanted_;
  AlignedVector<float> steps_;
  double total_ = 0;  // of (d - o)^2 in this epoch, in the target's own units
};

std::unique_ptr<Predictor> fit_delta(const FitJob& job) {
  const bool classes = job.shape().classification;
  const TrainOptions& options = job.options;
  Activation activation = options.activation.value_or(classes ? Activation::sigmoid : Activation::identity);
  if (job.resumed != nullptr) {
    activation = job.resumed->setting<Activation>("activation");
    if (options.activation.value_or(activation) != activation || !options.init.empty()) {
      refuse("--resume keeps the model's weights, so --activation and --init cannot change");
    }
  }
  const bool is_linear = activation == Activation::identity;
  if (!is_linear && activation != Activation::sigmoid) {
    refuse("the delta rule's --activation is identity or sigmoid, not {}", name_of(activation));
  }
  if (!is_linear && !classes) refuse("--activation sigmoid needs classes, but the task is regression");
  Loss loss = is_linear ? Loss::mse : Loss::binary_cross_entropy;
  loss = options.loss.value_or(job.resumed != nullptr ? job.resumed->setting<Loss>("loss") : loss);
  if (is_linear && (loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy)) {
    refuse("--loss {} needs classes and a sigmoid output; with a linear one use mse, mae or huber", name_of(loss));
  }
  if (loss == Loss::auto_select) {
    const LoopOptions loop = DeltaLearner(job, activation, Loss::mse).loop();
    loss = select_loss(!is_linear, !job.folds[0].validation.empty(), loop, job.run,
                       [&](Loss candidate, const LoopOptions& brief) {
                         DeltaLearner learner(job, activation, candidate);
                         History trial;
                         run_epochs(learner, brief, job.run, trial);
                         return learner.best_score();
                       });
  }
  return std::make_unique<LinearModel>(DeltaLearner(job, activation, loss).fit());
}

}  // namespace

const FeatureModel kDelta{plan_linear_data, fit_delta, load_linear};

}  // namespace spinet::linear
