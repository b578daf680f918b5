#include "train/loop.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/archive.h"
#include "core/stopwatch.h"

namespace spinet {

static void transfer(Archive& archive, Epoch& epoch) {
  archive(epoch.number, epoch.learning_rate, epoch.loss, epoch.training, epoch.validation, epoch.test);
}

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

/// What sharing costs, so that users can tell whether more ranks would pay.
class Traffic {
 public:
  void add(std::size_t bytes, double stepping, double averaging) {
    bytes_ = bytes;
    stepping_ += stepping;
    averaging_ += averaging;
    ++count_;
  }

  void state(const Run& run) const {
    if (count_ == 0) return;
    run.notice(
        fmt::format("The ranks averaged {:.3g} MB of weights {} times: {:.3g} ms with the wait for each other, "
                    "after {:.3g} ms of steps.",
                    static_cast<double>(bytes_) / 1e6, count_, 1000 * averaging_ / count_, 1000 * stepping_ / count_));
  }

 private:
  std::size_t bytes_ = 0;
  double count_ = 0;
  double stepping_ = 0;
  double averaging_ = 0;
};

class EpochLoop {
 public:
  EpochLoop(Learner& learner, const LoopOptions& options, const Run& run, History& history)
      : learner_(learner),
        options_(options),
        feed_(options.feed),
        run_(run),
        history_(history),
        schedule_(options.schedule, options.learning_rate, options.epochs, options.warm_up),
        earlier_epochs_(history.epochs.size()),
        ceiling_(kDivergence * std::max(1.0, feed_.mean(learner.training_loss(kProbeRows)))) {}

  void run() {
    history_.interrupted = false;
    if (!options_.checkpoints.resumed.empty()) {
      Archive archive(options_.checkpoints.resumed);
      transfer_state(archive);
    } else if (is_bold()) {
      schedule_.observe(whole_loss());
    }
    while (done_ < options_.epochs && run_epoch()) ++done_;
    traffic_.state(run_);
    if (std::isfinite(best_score_)) {
      learner_.restore(Learner::Copy::best);
    } else {
      history_.kept_epoch = history_.epochs.size();
    }
    check(feed_.mean(learner_.training_loss(kProbeRows)), std::max<std::size_t>(history_.kept_epoch, 1));
  }

 private:
  bool is_bold() const { return options_.schedule == Schedule::bold_driver; }

  /// Returns whether to go on.
  bool run_epoch() {
    Epoch epoch{.number = earlier_epochs_ + done_ + 1, .learning_rate = schedule_.at(static_cast<double>(done_) + 0.5)};
    if (window_ == 0) {
      if (is_bold()) learner_.save(Learner::Copy::before_epoch);
      learner_.begin_epoch(epoch.number);
    }
    for (; window_ < feed_.windows && std::isfinite(epoch.loss); ++window_) {
      if (!run_window(epoch)) return false;
    }
    window_ = 0;
    if (is_bold()) {
      const double loss = whole_loss();
      const bool fell = schedule_.observe(loss);
      if (!fell) learner_.restore(Learner::Copy::before_epoch);
      epoch.loss = fell ? loss : whole_loss();
    }
    check(epoch.loss, epoch.number);
    std::optional<double> score = learner_.end_epoch(epoch);
    if (score) score = feed_.mean(*score);
    if (!is_bold()) schedule_.observe(score.value_or(epoch.loss));
    const bool wanted = !options_.after_epoch || options_.after_epoch(epoch);
    history_.epochs.push_back(epoch);
    const bool go_on = (!score || keep_if_best(*score, epoch.number)) && wanted;
    report(epoch, static_cast<double>(go_on ? done_ + 1 : options_.epochs));
    return go_on;
  }

  /// Returns false where it was interrupted. Ranks take their own steps, and now and then average their weights:
  /// local SGD (Stich, 2019).
  bool run_window(Epoch& epoch) {
    if (options_.checkpoints.save && feed_.any(since_checkpoint_.seconds() >= options_.checkpoints.seconds)) {
      Archive archive;
      transfer_state(archive);
      options_.checkpoints.save(std::move(archive.bytes()));
      since_checkpoint_ = {};
    }
    if (feed_.load) feed_.load(epoch.number, window_);
    learner_.begin_window((epoch.number - 1) * feed_.windows + window_ + 1);
    if (feed_.ranks == nullptr) return take_steps(epoch, 0, 1);

    history_.interrupted = feed_.any(run_.stop_requested());
    if (history_.interrupted) return false;
    const std::size_t stretches = ceil_div(feed_.window_rows, options_.rows_between_averages);
    const auto start_of = [&](std::size_t i) { return static_cast<double>(i) / static_cast<double>(stretches); };
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
      const Stopwatch stopwatch;
      take_steps(epoch, start_of(stretch), start_of(stretch + 1));
      const double stepping = stopwatch.seconds();
      const std::size_t bytes = learner_.average(feed_);
      traffic_.add(bytes, stepping, stopwatch.seconds() - stepping);
    }
    epoch.loss = feed_.mean(epoch.loss);
    return true;
  }

  /// From one share of the window to another. Returns false where it was interrupted.
  bool take_steps(Epoch& epoch, double until, double end) {
    const RateSchedule schedule = schedule_.in_parts(feed_.windows);
    const auto elapsed = static_cast<double>(done_ * feed_.windows + window_);
    while (until < end) {
      history_.interrupted = feed_.ranks == nullptr && run_.stop_requested();  // ranks stop together
      if (history_.interrupted) return false;
      const Stopwatch stopwatch;
      until = std::min(end, until + slice_);
      epoch.loss = learner_.advance(until, schedule, elapsed);
      if (!std::isfinite(epoch.loss)) break;
      const double seconds = stopwatch.seconds();
      if (seconds < kSliceSeconds / 2) slice_ = std::min(1.0, slice_ * 2);
      if (seconds > kSliceSeconds * 2) slice_ /= 2;
      const bool ends_epoch = until == 1 && window_ + 1 == feed_.windows;
      if (!ends_epoch && since_report_.seconds() > kSliceSeconds)
        report(epoch, (elapsed + until) / static_cast<double>(feed_.windows));
    }
    return true;
  }

  double whole_loss() {
    double total = 0;
    feed_.for_each_window([&] { total += learner_.training_loss(SIZE_MAX); });
    return feed_.mean(total / static_cast<double>(feed_.windows));
  }

  void transfer_state(Archive& archive) {
    archive(done_, window_, schedule_, ceiling_, best_score_, history_.epochs, history_.kept_epoch);
    if (window_ >= feed_.windows || history_.kept_epoch > history_.epochs.size()) refuse("the checkpoint is damaged");
    learner_.transfer(archive);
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

  void report(const Epoch& epoch, double elapsed) {
    since_report_ = {};
    if (!run_.on_progress) return;
    run_.on_progress(
        {elapsed / static_cast<double>(options_.epochs), describe_epoch(epoch, earlier_epochs_ + options_.epochs)});
  }

  Learner& learner_;
  const LoopOptions& options_;
  const Feed& feed_;
  const Run& run_;
  History& history_;
  RateSchedule schedule_;
  std::size_t earlier_epochs_;
  double ceiling_;
  std::size_t done_ = 0;    // epochs
  std::size_t window_ = 0;  // in this epoch
  Traffic traffic_;
  Stopwatch since_checkpoint_;
  Stopwatch since_report_;
  double slice_ = 1.0 / 4096;
  double best_score_ = std::numeric_limits<double>::infinity();
};

}  // namespace

void run_epochs(Learner& learner, const LoopOptions& options, const Run& run, History& history) {
  EpochLoop(learner, options, run, history).run();
}

}  // namespace spinet
