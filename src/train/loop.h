#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "spinet/error.h"
#include "spinet/results.h"
#include "spinet/run.h"
#include "train/feed.h"
#include "train/schedule.h"

namespace spinet {

class Archive;

/// A model in training, as the epoch loop sees it.
class Learner {
 public:
  enum class Copy { best, before_epoch };

  virtual ~Learner() = default;

  virtual void begin_epoch(std::size_t number) = 0;
  /// Shuffles the rows at hand. Windows are numbered on through the epochs, and rows in memory are one window.
  virtual void begin_window(std::size_t /*number*/) {}
  /// Takes the steps that start before `until`, a share of the window; the one at share s has the rate
  /// `schedule.at(elapsed + s)`. Returns the epoch's mean loss so far.
  virtual double advance(double until, const RateSchedule& schedule, double elapsed) = 0;
  /// Adds training and validation figures. Returns the validation score, lower being better, if there is one.
  virtual std::optional<double> end_epoch(Epoch& epoch) = 0;

  /// The loss of the present weights on at most `rows` of the training rows at hand, the same ones each time.
  virtual double training_loss(std::size_t rows) = 0;

  virtual void save(Copy copy) = 0;
  virtual void restore(Copy copy) = 0;

  /// For a learner that ranks can share: replaces the weights by their mean. Returns their bytes.
  virtual std::size_t average(const Feed& /*feed*/) { return 0; }
  /// For a learner that has checkpoints: writes or reads all that the next window depends on.
  virtual void transfer(Archive& /*archive*/) {}
};

struct Checkpoints {
  double seconds = 0;                           ///< From one to the next.
  std::function<void(std::string state)> save;  ///< May be empty. Every rank calls it at the same step.
  std::string_view resumed;                     ///< Unless empty, the state to go on from.
};

struct LoopOptions {
  std::size_t epochs = 0;
  double learning_rate = 0;
  Schedule schedule = Schedule::constant;
  double warm_up = 0;
  std::size_t patience = 0;  ///< 0 never stops early.
  /// Sees each finished epoch, and may add to it. Returning false ends training.
  std::function<bool(Epoch&)> after_epoch;
  Feed feed;
  std::size_t rows_between_averages = 0;  ///< On each rank.
  Checkpoints checkpoints;
};

/// The loss has grown without bound.
class Divergence : public InputError {
 public:
  using InputError::InputError;
};

/// The one epoch loop. It leaves the learner at its best epoch, and appends to `history`.
/// Throws Divergence.
void run_epochs(Learner& learner, const LoopOptions& options, const Run& run, History& history);

}  // namespace spinet
