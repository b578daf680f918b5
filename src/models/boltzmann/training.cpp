#include "models/boltzmann/training.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "models/boltzmann/inference.h"

namespace spinet::boltzmann {
namespace {

/// The epochs between measurements that cost `cost` each and `budget` in all, or 0 if even one costs more.
size_t measuring_period(double cost, size_t epochs, double budget) {
  return cost > budget ? 0 : static_cast<size_t>(std::ceil(cost * static_cast<double>(epochs) / budget));
}

}  // namespace

size_t hidden_units_asked(const TrainOptions& options) {
  if (!options.hidden || options.hidden->empty()) return 0;
  if (options.hidden->size() > 1) {
    refuse(
        "a Boltzmann machine takes one number as --hidden; with --model boltzmann, --edges can part them into layers");
  }
  return options.hidden->front();
}

double add_log_jacobians(const Samples& samples, std::span<const double> log_jacobians, std::span<double> rows) {
  double total = 0;
  for (size_t row = 0; row < samples.rows(); ++row) {
    double sum = 0;
    for (size_t g = 0; g < log_jacobians.size(); ++g)
      sum += std::isnan(samples.gaussian(row, g)) ? 0 : log_jacobians[g];
    if (!rows.empty()) rows[row] += sum;
    total += sum;
  }
  return total / static_cast<double>(samples.rows());
}

void Plan::settle(const Job& job, size_t steps, size_t least_epochs) {
  constexpr size_t kMostEpochs = 1000;
  constexpr size_t kMostChains = 1 << 20;
  const TrainOptions& options = job.options;
  if (options.recipe == Recipe::plain) {
    centred = false;
    rule = {};
    loop.schedule = Schedule::constant;
  }
  centred = options.boltzmann.centred.value_or(centred);
  sweeps = options.boltzmann.sweeps.value_or(sweeps);
  chains = options.boltzmann.chains.value_or(chains);
  if (chains > kMostChains) refuse("--chains must be at most {}, not {}", kMostChains, chains);
  if (options.momentum && rule.optimizer == Optimizer::sgd) rule.optimizer = Optimizer::momentum;
  rule.optimizer = options.optimizer.value_or(rule.optimizer);
  if (options.momentum && (rule.optimizer == Optimizer::sgd || rule.optimizer == Optimizer::rprop)) {
    refuse("--optimizer {} does not use --momentum", name_of(rule.optimizer));
  }
  rule.momentum = options.momentum.value_or(rule.momentum);
  rule.l2 = options.l2.value_or(rule.l2);
  if (rule.optimizer == Optimizer::momentum) loop.learning_rate *= 1 - rule.momentum;
  loop.learning_rate = options.learning_rate.value_or(loop.learning_rate);
  loop.schedule = options.schedule.value_or(loop.schedule);
  if (loop.schedule == Schedule::bold_driver || (loop.schedule == Schedule::plateau && job.validation == nullptr)) {
    refuse("a Boltzmann machine's --schedule is constant, cosine, linear or, with validation rows, plateau");
  }
  if (options.patience && job.validation == nullptr) refuse("--patience needs --validation or --validation-split");
  loop.patience = options.patience.value_or(0);
  const size_t epochs = ceil_div(steps, ceil_div(job.train.rows(), batch));
  loop.epochs = options.epochs.value_or(std::clamp(epochs, least_epochs, kMostEpochs));
}

Settings Plan::settings() const {
  Settings settings{{"sampler", std::string(name_of(sampler))},
                    {"centred", centred ? "yes" : "no"},
                    {"optimizer", std::string(name_of(rule.optimizer))},
                    {"learning-rate", fmt::to_string(loop.learning_rate)},
                    {"schedule", std::string(name_of(loop.schedule))},
                    {"l2", fmt::to_string(rule.l2)},
                    {"batch-size", fmt::to_string(batch)}};
  if (sampler != Sampler::exact) settings["sweeps"] = fmt::to_string(sweeps);
  if (sampler != Sampler::exact && sampler != Sampler::cd) settings["chains"] = fmt::to_string(chains);
  if (rule.optimizer == Optimizer::momentum) settings["momentum"] = fmt::to_string(rule.momentum);
  return settings;
}

MachineLearner::MachineLearner(const Job& job, const Plan& plan)
    : job_(job),
      plan_(plan),
      order_(job.train.rows()),
      random_(job.run.seed, "boltzmann"),
      has_entropy_(job.units.gaussian == 0 && job.train.is_complete()) {}

void MachineLearner::run(double step_cost) {
  constexpr double kUnnoticed = 3e8;
  constexpr double kAskedFor = 4e10;
  const size_t epochs = plan_.loop.epochs;
  const double training = step_cost * static_cast<double>(epochs * ceil_div(order_.size(), plan_.batch));
  training_period_ =
      measuring_period(likelihood_cost(machine(), job_.train), epochs, std::max(kUnnoticed, training / 8));
  if (job_.test != nullptr) test_period_ = measuring_period(likelihood_cost(machine(), *job_.test), epochs, kAskedFor);
  if (job_.validation != nullptr && std::isinf(machine().exact_cost())) {
    refuse(
        "validation needs the exact likelihood, which reaches up to 24 units (hidden ones, in an rbm); give --test for "
        "an estimate at the end");
  }
  run_epochs(*this, plan_.loop, job_.run, job_.history);
}

void MachineLearner::begin_epoch(size_t number) {
  random_ = Random(job_.run.seed, "boltzmann").fork(number);
  if (epochs_++ == 0 || plan_.batch < order_.size()) std::iota(order_.begin(), order_.end(), 0);
  if (plan_.batch < order_.size()) random_.shuffle(std::span(order_));
  next_ = 0;
}

double MachineLearner::advance(double until, const RateSchedule& schedule, double elapsed) {
  const auto rows = static_cast<double>(order_.size());
  const bool had_steps_left = next_ < order_.size();
  while (static_cast<double>(next_) < until * rows) {
    const size_t count = std::min(plan_.batch, order_.size() - next_);
    // A short last batch takes a shorter step, so that every row counts alike.
    const double share = static_cast<double>(count) / static_cast<double>(plan_.batch);
    step(RowList(order_).subspan(next_, count), share * schedule.at(elapsed + static_cast<double>(next_) / rows),
         ++steps_, random_.fork(next_));
    next_ += count;
  }
  if (had_steps_left && (next_ == order_.size() || loss_ == 0)) loss_ = training_loss(0);
  return loss_;
}

double MachineLearner::entropy() {
  if (entropy_) return *entropy_;
  const auto rows = static_cast<double>(job_.train.rows());
  std::vector<double> shares(job_.train.rows());
  for (const size_t first : job_.train.first_equals(all_rows(job_.train.rows()))) shares[first] += 1 / rows;
  double sum = 0;
  for (const double share : shares) sum -= share > 0 ? share * std::log(share) : 0;
  return entropy_.emplace(sum);
}

std::optional<double> MachineLearner::end_epoch(Epoch& epoch) {
  const auto is_due = [&](size_t period) { return period > 0 && (plan_.loop.epochs - epochs_) % period == 0; };
  std::optional<Estimate> log_z;
  const auto measure = [&](const Samples& samples) {
    if (!log_z) log_z = Estimate{machine().exact_log_partition()};
    return log_likelihood(machine(), samples, *log_z, random_).mean.value +
           add_log_jacobians(samples, job_.log_jacobians);
  };
  std::optional<double> training = free_log_likelihood();
  if (!training && is_due(training_period_)) training = measure(job_.train);
  if (training) epoch.training["log_likelihood"] = *training;
  if (training && has_entropy_) epoch.training["kl_divergence"] = -*training - entropy();
  if (job_.test != nullptr && is_due(test_period_)) epoch.test["log_likelihood"] = measure(*job_.test);
  if (job_.validation == nullptr) return std::nullopt;
  return -(epoch.validation["log_likelihood"] = measure(*job_.validation));
}

}  // namespace spinet::boltzmann
