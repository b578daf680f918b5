#pragma once

#include <optional>
#include <utility>

#include "models/boltzmann/machine.h"
#include "spinet/train_options.h"
#include "train/loop.h"
#include "train/update_rule.h"

namespace spinet::boltzmann {

struct Job {
  const Units& units;
  const Samples& train;
  const Samples* validation = nullptr;
  const Samples* test = nullptr;
  /// Added to a row's log-likelihood for each known Gaussian unit, to undo its scaling.
  std::span<const double> log_jacobians;
  const TrainOptions& options;
  const Machine* resumed = nullptr;
  const Run& run;
  History& history;
};

struct Trained {
  std::unique_ptr<const Machine> machine;
  Settings settings;  ///< What was chosen, spelt as options.
};

/// Two units: visible ones first, then hidden ones.
using Link = std::pair<std::uint32_t, std::uint32_t>;

/// The one number that --hidden gives, or 0.
size_t hidden_units_asked(const TrainOptions& options);

Trained train_restricted(const Job& job);

/// Refuses more units than can be linked pair by pair.
void check_all_linkable(size_t units);

/// Without `links`, all pairs are linked. `states` serves where the options name none.
Trained train_general(const Job& job, const std::optional<std::vector<Link>>& links, UnitStates states);

/// The mean over the rows of the terms that `Job::log_jacobians` describes, and each row's in `rows` unless empty.
double add_log_jacobians(const Samples& samples, std::span<const double> log_jacobians, std::span<double> rows = {});

/// How a machine is trained.
struct Plan {
  Sampler sampler = Sampler::pcd;
  size_t sweeps = 1;
  size_t chains = 0;
  size_t batch = 0;
  bool centred = true;
  UpdateRule rule;
  LoopOptions loop;

  /// Replaces defaults by the recipe and the options. Unless given, the epochs make about `steps` steps.
  void settle(const Job& job, size_t steps, size_t least_epochs);
  Settings settings() const;
};

/// What both machines do around a step: batches, and the likelihood's curve.
class MachineLearner : public Learner {
 public:
  MachineLearner(const Job& job, const Plan& plan);

  /// `step_cost` sets how often the likelihood is worth measuring.
  void run(double step_cost);

  void begin_epoch(size_t number) override;
  double advance(double until, const RateSchedule& schedule, double elapsed) override;
  std::optional<double> end_epoch(Epoch& epoch) override;

 protected:
  virtual const Machine& machine() const = 0;
  /// `number` counts from 1.
  virtual void step(RowList rows, double rate, size_t number, Random random) = 0;
  /// The training rows' mean log-likelihood, where the learner has it at no cost.
  virtual std::optional<double> free_log_likelihood() { return std::nullopt; }

  const Job& job() const { return job_; }
  const Plan& plan() const { return plan_; }

 private:
  double entropy();

  const Job& job_;
  const Plan& plan_;
  std::vector<std::uint32_t> order_;
  Random random_;
  size_t next_ = 0;
  size_t steps_ = 0;
  size_t epochs_ = 0;
  double loss_ = 0;
  size_t training_period_ = 0;  ///< Epochs between two measurements; 0 for none.
  size_t test_period_ = 0;
  bool has_entropy_;  ///< Only complete, discrete rows have one.
  std::optional<double> entropy_;
};

}  // namespace spinet::boltzmann
