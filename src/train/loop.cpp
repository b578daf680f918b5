#include "train/loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/stopwatch.h"

namespace spinet {
namespace {

constexpr double kSliceSeconds = 0.05;  // between looks at the stop flag; the slicing changes no result
constexpr std::size_t kProbeRows = 64;
constexpr double kDivergence = 1000;  // times the loss at the start

std::string describe_epoch(const Epoch& epoch, std::size_t last) {
  std::string text = fmt::format("epoch {}/{}  loss {:.4g}", epoch.number, last, epoch.loss);
  const auto add = [&text](std::string_view title, const Figures& figures) {
    for (const auto& [name, value] : figures) {
      if (name == "error") {
        text += fmt::format("  {}error {:.2f}%", title, 100 * value);
      } else if (name != "accuracy" && name != "log_loss" && name != "brier" && name != "r2") {
        text += fmt::format("  {}{} {:.4g}", title, name, value);
      }
    }
  };
  if (epoch.validation.empty()) add("", epoch.training);
  add("validation ", epoch.validation);
  add("test ", epoch.test);
  return text;
}

class EpochLoop {
 public:
  EpochLoop(Learner& learner, const LoopOptions& options, const Run& run, History& history)
      : learner_(learner),
        options_(options),
        run_(run),
        history_(history),
        schedule_(options.schedule, options.learning_rate, options.epochs, options.warm_up),
        earlier_epochs_(history.epochs.size()),
        ceiling_(kDivergence * std::max(1.0, learner.training_loss(kProbeRows))) {}

  void run() {
    history_.interrupted = false;
    if (is_bold()) schedule_.observe(learner_.training_loss(SIZE_MAX));
    for (std::size_t done = 0; done < options_.epochs && run_epoch(done);) ++done;
    if (std::isfinite(best_score_)) {
      learner_.restore(Learner::Copy::best);
    } else {
      history_.kept_epoch = history_.epochs.size();
    }
    check(learner_.training_loss(kProbeRows), std::max<std::size_t>(history_.kept_epoch, 1));
  }

 private:
  bool is_bold() const { return options_.schedule == Schedule::bold_driver; }

  /// Returns whether to go on.
  bool run_epoch(std::size_t done) {
    Epoch epoch{.number = earlier_epochs_ + done + 1, .learning_rate = schedule_.at(static_cast<double>(done) + 0.5)};
    if (is_bold()) learner_.save(Learner::Copy::before_epoch);
    if (!take_steps(epoch, done)) return false;
    if (is_bold()) {
      const double loss = learner_.training_loss(SIZE_MAX);
      const bool fell = schedule_.observe(loss);
      if (!fell) learner_.restore(Learner::Copy::before_epoch);
      epoch.loss = fell ? loss : learner_.training_loss(SIZE_MAX);
    }
    check(epoch.loss, epoch.number);
    const std::optional<double> score = learner_.end_epoch(epoch);
    if (!is_bold()) schedule_.observe(score.value_or(epoch.loss));
    const bool wanted = !options_.after_epoch || options_.after_epoch(epoch);
    history_.epochs.push_back(epoch);
    const bool go_on = (!score || keep_if_best(*score, epoch.number)) && wanted;
    report(epoch, static_cast<double>(go_on ? done + 1 : options_.epochs));
    return go_on;
  }

  /// Returns false where it was interrupted.
  bool take_steps(Epoch& epoch, std::size_t done) {
    learner_.begin_epoch(epoch.number);
    for (double until = 0; until < 1;) {
      history_.interrupted = run_.stop_requested();
      if (history_.interrupted) return false;
      const Stopwatch stopwatch;
      until = std::min(1.0, until + slice_);
      epoch.loss = learner_.advance(until, schedule_, static_cast<double>(done));
      if (!std::isfinite(epoch.loss)) break;
      const double seconds = stopwatch.seconds();
      if (seconds < kSliceSeconds / 2) slice_ = std::min(1.0, slice_ * 2);
      if (seconds > kSliceSeconds * 2) slice_ /= 2;
      if (until < 1 && seconds > kSliceSeconds / 2) report(epoch, static_cast<double>(done) + until);
    }
    return true;
  }

  /// Returns false once patience has run out.
  bool keep_if_best(double score, std::size_t number) {
    if (score < best_score_) {
      best_score_ = score;
      history_.kept_epoch = number;
      learner_.save(Learner::Copy::best);
    }
    return options_.patience == 0 || number - history_.kept_epoch < options_.patience;
  }

  void check(double loss, std::size_t number) const {
    if (std::abs(loss) <= ceiling_) return;
    throw Divergence(
        fmt::format("training diverged in epoch {}: the loss is {:.3g}. The learning rate, {:g}, is likely too high; "
                    "try --learning-rate {:g}",
                    number, std::abs(loss), options_.learning_rate, std::min(options_.learning_rate / 10, 0.01)));
  }

  void report(const Epoch& epoch, double elapsed) const {
    if (!run_.on_progress) return;
    run_.on_progress(
        {elapsed / static_cast<double>(options_.epochs), describe_epoch(epoch, earlier_epochs_ + options_.epochs)});
  }

  Learner& learner_;
  const LoopOptions& options_;
  const Run& run_;
  History& history_;
  RateSchedule schedule_;
  std::size_t earlier_epochs_;
  double ceiling_;
  double slice_ = 1.0 / 4096;
  double best_score_ = std::numeric_limits<double>::infinity();
};

}  // namespace

void run_epochs(Learner& learner, const LoopOptions& options, const Run& run, History& history) {
  EpochLoop(learner, options, run, history).run();
}

}  // namespace spinet
