#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/archive.h"
#include "core/errors.h"
#include "models/linear/linear.h"
#include "models/linear/online_learner.h"
#include "train/calibration.h"

namespace spinet::linear {
namespace {

/// Rosenblatt (1958): on a mistake, add the example to the true class's weights and take it from the strongest rival's.
class PerceptronLearner final : public OnlineLearner {
 public:
  PerceptronLearner(const FitJob& job, PerceptronForm form)
      : OnlineLearner(job),
        form_(form),
        steps_(units_.bias.size()),
        tie_(1e-4 * job.options.learning_rate.value_or(1)) {
    if (form == PerceptronForm::averaged) timed_updates_.emplace(job.shape());
    model_.output = Output::softmax;
    model_.settings["form"] = name_of(form);
  }

  LinearModel fit() {
    train(linear_loop(job_, 1, Schedule::constant), [&] { return mistakes_ == 0; });
    calibrate();
    model_.settings["updates"] = fmt::to_string(updates_);
    const size_t epochs = job_.history.epochs.size();
    if (job_.history.interrupted) return std::move(model_);
    if (mistakes_ == 0) {
      job_.run.notice(fmt::format("The perceptron converged: it separated the classes in epoch {}, after {} updates.",
                                  epochs, updates_));
    } else {
      job_.run.notice(fmt::format(
          "The perceptron did not converge: the classes are not separated after epoch {}, which had {} mistakes in {} "
          "rows. They may not be linearly separable; --model mlp can learn curved boundaries.",
          epochs, mistakes_, job_.rows));
    }
    return std::move(model_);
  }

  void begin_epoch(size_t number) override {
    OnlineLearner::begin_epoch(number);
    mistakes_ = 0;
  }

  size_t average(const Feed& feed) override {
    const size_t bytes = OnlineLearner::average(feed);
    return bytes + (timed_updates_ ? feed.average(timed_updates_->parameters()) : 0);
  }

  void transfer(Archive& archive) override {
    OnlineLearner::transfer(archive);
    transfer_units(archive, timed_updates_);
    archive(seen_, updates_, mistakes_, streak_, longest_streak_, pocket_error_);
  }

 private:
  /// The class that beats or ties the true one, if any. With one unit, the other class.
  std::optional<size_t> rival_of(size_t label, const float* sums) const {
    if (units_.count() == 1) return (label == 1 ? sums[0] : -sums[0]) > tie_ ? std::nullopt : std::optional(1 - label);
    float best = std::numeric_limits<float>::lowest();
    for (size_t unit = 0; unit < units_.count(); ++unit) best = unit == label ? best : std::max(best, sums[unit]);
    if (sums[label] - best > tie_) return std::nullopt;
    size_t rival = 0;
    while (rival + 1 < units_.count() && (rival == label || sums[rival] != best)) ++rival;
    return rival;
  }

  double loss_of(std::uint32_t row, const float* sums) override {
    return rival_of(job_.train.answers.classes[row], sums) ? 1 : 0;
  }

  double learn(const Example& example, const float* sums, float rate) override {
    const size_t label = job_.train.answers.classes[example.row];
    const std::optional<size_t> rival = rival_of(label, sums);
    ++seen_;
    if (!rival) {
      ++streak_;
      return 0;
    }
    if (form_ == PerceptronForm::pocket && streak_ > longest_streak_) consider_for_pocket();
    longest_streak_ = std::max(longest_streak_, std::exchange(streak_, 0));
    ++mistakes_;
    const auto update = [&](Units& units, float step) {
      if (units.count() == 1) {
        steps_[0] = label == 1 ? step : -step;
      } else {
        steps_[label] = step;
        steps_[*rival] = -step;
      }
      units.step(example, steps_.data());
      steps_[label] = steps_[*rival] = 0;
    };
    update(units_, rate);
    if (timed_updates_) update(*timed_updates_, rate * static_cast<float>(seen_ - 1));
    return 1;
  }

  /// Gallant's (1990) pocket with its ratchet: weights with a record streak are kept if they do best on all rows.
  void consider_for_pocket() {
    if (const double error = mean_loss(units_); error < pocket_error_) {
      pocket_error_ = error;
      model_.units = units_;
    }
  }

  void publish(Epoch& epoch) override {
    epoch.training["error"] = epoch.loss;
    mistakes_ = static_cast<size_t>(job_.feed.sum(static_cast<double>(mistakes_)));
    updates_ += mistakes_;
    if (form_ == PerceptronForm::pocket) {
      consider_for_pocket();
    } else {
      model_.units = units_;
    }
    // The mean of the weights after each example (Freund and Schapire, 1999) is w - sum(t * update at t) / T.
    if (timed_updates_) model_.units.add(*timed_updates_, -1 / static_cast<float>(seen_));
    if (timed_updates_ && mistakes_ == 0 && mean_loss(model_.units) > 0) model_.units = units_;
    if (!job_.folds[0].validation.empty() || job_.test) calibrate();
  }

  /// The rule gives no probabilities. These are a softmax of the sums, at the scale that fits some training rows best.
  void calibrate() {
    constexpr size_t kSums = 8192;
    const RowList rows = rows_at_hand();
    const size_t stride = 1 + rows.size() / std::max<size_t>(kSums / model_.shape.outputs, 256);
    std::vector<std::uint32_t> sample;
    for (size_t i = 0; i < rows.size(); i += stride) sample.push_back(rows[i]);
    Matrix<float> sums = padded_matrix(sample.size(), model_.shape.outputs);
    model_.sums(job_.train.features, sample, sums.view());
    double spread = 0;
    for (size_t r = 0; r < sums.rows(); ++r)
      spread += std::ranges::max(sums.view()[r]) - std::ranges::min(sums.view()[r]);
    const float scale = spread > 0 ? static_cast<float>(4 * sums.rows() / spread) : 1;
    for (size_t r = 0; r < sums.rows(); ++r) {
      for (float& sum : sums.view()[r]) sum *= scale;
    }
    const HeldOut part{sums.view(), sample};
    model_.sharpness = scale * fit_sharpness({&part, 1}, job_.train.answers);
  }

  PerceptronForm form_;
  AlignedVector<float> steps_;
  float tie_;  // a margin this small is what rounding leaves of zero
  std::optional<Units> timed_updates_;
  size_t seen_ = 0;
  size_t updates_ = 0;
  size_t mistakes_ = 0;
  size_t streak_ = 0;
  size_t longest_streak_ = 0;
  double pocket_error_ = 2;
};

std::unique_ptr<Predictor> fit_perceptron(const FitJob& job) {
  if (!job.shape().classification)
    refuse("the perceptron tells classes apart, but the task is regression; try --model delta");
  PerceptronForm usual = job.options.recipe == Recipe::plain ? PerceptronForm::plain : PerceptronForm::averaged;
  if (job.resumed != nullptr) usual = job.resumed->setting<PerceptronForm>("form");
  return std::make_unique<LinearModel>(PerceptronLearner(job, job.options.form.value_or(usual)).fit());
}

}  // namespace

const FeatureModel kPerceptron{plan_linear_data, fit_perceptron, load_linear};

}  // namespace spinet::linear
