#include "models/mlp/recipe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/errors.h"
#include "core/memory.h"
#include "models/mlp/automatic.h"
#include "train/options.h"

namespace spinet::mlp {
namespace {

constexpr size_t kMostWeights = size_t{1} << 30;

double default_rate(Optimizer optimizer, Activation activation) {
  if (optimizer == Optimizer::adam) return 0.001;
  if (optimizer == Optimizer::sgd) return activation == Activation::sigmoid ? 0.1 : 0.02;
  return optimizer == Optimizer::momentum ? 0.005 : 0.01;
}

Plan plain_plan(const FitJob& job) {
  Plan plan{.hidden = {100}, .activation = Activation::relu, .init = "glorot"};
  plan.input_fan_in = static_cast<double>(job.shape().dense_inputs + job.shape().sparse_inputs);
  plan.descent.rule.optimizer = Optimizer::adam;
  plan.descent.batch_size = 32;
  plan.loop = {.epochs = 30, .learning_rate = default_rate(Optimizer::adam, plan.activation)};
  return plan;
}

/// Of one net with so many inputs.
double count_weights(double inputs, std::vector<size_t> widths, size_t outputs) {
  widths.push_back(outputs);
  double weights = 0;
  for (const size_t width : widths) weights += std::exchange(inputs, width) * static_cast<double>(width);
  return weights;
}

double count_weights(const ModelShape& shape, const std::vector<size_t>& hidden) {
  return count_weights(static_cast<double>(shape.dense_inputs + shape.sparse_inputs), hidden, shape.outputs);
}

void check_size(const FitJob& job, const std::vector<size_t>& hidden) {
  constexpr double kBytesPerWeight = 24;  // with its moments, gradient, and copies for the best epoch and the file
  const double weights = count_weights(job.shape(), hidden) * static_cast<double>(job.folds.size());
  if (weights > kMostWeights) {
    refuse("the net would have {:.3g} weights, past the limit of {}; use a smaller --hidden", weights, kMostWeights);
  }
  require_room_for_model(job.run, kBytesPerWeight * weights);
}

/// Folds and ranks differ by a few rows. The largest sets the size, so that none is left with a second, tiny batch.
size_t batch_of_all_rows(const FitJob& job) {
  const size_t own = std::ranges::max(job.folds, {}, &Fold::epoch_rows).epoch_rows;
  return static_cast<size_t>(job.feed.largest(static_cast<double>(own))) * job.feed.rank_count();
}

/// A rank sees only its share of the rows. Plain descent keeps its number of steps, by sharing each batch. Adam's
/// steps cost too much for that, so it takes longer ones, whose noise the averaging removes: as many times longer as
/// there are ranks or, where they are long already, the root of that (Malladi and others, 2022).
/// Few rows make few steps, so they get smaller batches and more averages, at little cost. Many rows make steps to
/// spare, and do better with less noise.
void share_among_ranks(const FitJob& job, bool batch_is_open, Plan& plan) {
  constexpr size_t kManyRows = 50'000;  // on each rank
  constexpr double kLongStep = 0.005;
  const size_t ranks = job.feed.rank_count();
  const bool few = job.rows < kManyRows * ranks;
  Descent& descent = plan.descent;
  if (descent.rule.optimizer == Optimizer::adam) {
    const double most = std::min<double>(ranks, 16);
    const double least = few ? std::sqrt(most) : std::max(1.0, std::sqrt(most) / 2);
    descent.rates.all = std::clamp(kLongStep / plan.loop.learning_rate, least, most);
    if (few && batch_is_open) descent.batch_size = round_up(descent.batch_size / std::sqrt(most), 6);
  } else {
    descent.batch_shares = ranks;
  }

  // An average takes as long as some 50 rows that use every weight, but a row uses few of the sparse ones.
  constexpr double kRowsWorthAnAverage = 256;
  constexpr double kFewestSteps = 4;
  const Features& features = job.train.features;
  const size_t entries = features.sparse.cols == 0 ? 0 : features.sparse.offsets[features.rows] / features.rows;
  const double used =
      count_weights(static_cast<double>(features.dense_cols() + entries), plan.hidden, job.shape().outputs);
  const double worth_an_average = kRowsWorthAnAverage * count_weights(job.shape(), plan.hidden) / used;
  plan.loop.rows_between_averages = static_cast<size_t>(
      (few ? 0.5 : 4) * std::max(worth_an_average, kFewestSteps * descent.batch_size / descent.batch_shares));
}

}  // namespace

TrainOptions given_options(const TrainOptions& options, const State* resumed) {
  TrainOptions given = options;
  if (resumed == nullptr) return given;
  const bool automatic = resumed->setting<Recipe>("recipe") == Recipe::automatic;
  const bool new_optimizer = options.optimizer && options.optimizer != resumed->setting<Optimizer>("optimizer");
  const bool meets_rprop =
      options.optimizer == Optimizer::rprop || resumed->setting<Optimizer>("optimizer") == Optimizer::rprop;
  for (const Option& option : options_of(given)) {
    const auto stored = resumed->settings.find(option.name);
    if (stored == resumed->settings.end()) continue;
    const bool fixed =
        option.name == "hidden" || option.name == "activation" || option.name == "ensemble" || option.name == "recipe";
    const bool follows_data = automatic && (option.name == "epochs" || option.name == "batch-size");
    const bool follows_optimizer = new_optimizer && (option.name == "learning-rate" || option.name == "momentum");
    // Rprop's batch is all the rows at hand, and what suits its one step an epoch does not suit many small ones.
    const bool paces = option.name == "epochs" || option.name == "schedule" || option.name == "dropout" ||
                       option.name == "weight-decay";
    const bool follows_rprop = meets_rprop && (option.name == "batch-size" || (new_optimizer && paces));
    if (fixed || !(option.given() || follows_data || follows_optimizer || follows_rprop)) option.set(stored->second);
  }
  const auto differs = [](const auto& asked, const auto& stored) { return asked && asked != stored; };
  if (differs(options.hidden, given.hidden) || differs(options.activation, given.activation) ||
      differs(options.ensemble, given.ensemble) || differs(options.recipe, given.recipe) || !options.init.empty()) {
    refuse(
        "--resume keeps the model's weights, so --hidden, --activation, --ensemble, --recipe and --init cannot change");
  }
  check_ranges(given);  // a file can hold anything
  return given;
}

DataPlan plan_data(const TrainOptions& asked, const DataOutline& data, const State* resumed) {
  const TrainOptions options = given_options(asked, resumed);
  if (options.recipe != Recipe::plain) return automatic_data_plan(options, data);
  if (options.effort) refuse("--effort belongs to --recipe auto; the plain recipe does what its options say");
  const bool needs_validation = options.loss == Loss::auto_select || options.patience.value_or(0) > 0;
  return {.folds = options.ensemble.value_or(1), .validation_share = needs_validation ? 0.1 : 0};
}

Plan plan_training(const FitJob& job, const TrainOptions& options) {
  const bool automatic = options.recipe != Recipe::plain;
  const bool classes = job.train.answers.is_classification();
  Plan plan = automatic ? automatic_plan(job, options.effort.value_or(Effort::normal)) : plain_plan(job);
  Descent& descent = plan.descent;
  LoopOptions& loop = plan.loop;

  plan.hidden = options.hidden.value_or(plan.hidden);
  plan.activation = options.activation.value_or(plan.activation);
  if (!options.init.empty()) plan.init = options.init;
  descent.objective.loss = options.loss.value_or(classes ? Loss::cross_entropy : Loss::mse);
  descent.objective.dropout = options.dropout.value_or(descent.objective.dropout);
  descent.rule.optimizer = options.optimizer.value_or(descent.rule.optimizer);
  const Optimizer optimizer = descent.rule.optimizer;
  if (optimizer != Optimizer::adam) {
    loop.learning_rate = default_rate(optimizer, plan.activation);
    descent.rule.weight_decay = 0;
    descent.selection = 0;
  } else if (automatic) {
    descent.rates = automatic_rates(plan);
  }
  if (optimizer == Optimizer::rprop) {  // it reads signs, which only the whole gradient gives truly
    descent.batch_size = batch_of_all_rows(job);
    descent.objective.dropout = options.dropout.value_or(0);
    loop = {.epochs = 200, .learning_rate = loop.learning_rate};
  }
  descent.rule.momentum = options.momentum.value_or(descent.rule.momentum);
  descent.rule.l2 = options.l2.value_or(0);
  descent.rule.weight_decay = options.weight_decay.value_or(descent.rule.weight_decay);
  descent.batch_size = options.batch_size.value_or(descent.batch_size);
  loop.epochs = options.epochs.value_or(loop.epochs);
  loop.learning_rate = options.learning_rate.value_or(loop.learning_rate);
  if (options.schedule && options.schedule != loop.schedule) loop.warm_up = 0;
  loop.schedule = options.schedule.value_or(loop.schedule);
  loop.patience = options.patience.value_or(std::max<size_t>(10, loop.epochs / (automatic ? 2 : 5)));

  const Loss loss = descent.objective.loss;
  if (!classes && (loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy)) {
    refuse("--loss {} needs classes, but the task is regression; use mse, mae or huber", name_of(loss));
  }
  if (optimizer == Optimizer::rprop && loop.schedule != Schedule::constant) {
    refuse("--optimizer rprop adapts its own step sizes, so --schedule must be constant");
  }
  if (options.momentum && optimizer != Optimizer::momentum && optimizer != Optimizer::adam) {
    refuse("--momentum needs --optimizer momentum or adam, not {}", name_of(optimizer));
  }
  check_size(job, plan.hidden);
  loop.feed = job.feed;
  if (job.feed.ranks != nullptr) share_among_ranks(job, automatic && !options.batch_size, plan);
  return plan;
}

Settings settings_of(const Plan& plan, size_t nets) {
  const Descent& descent = plan.descent;
  Settings settings{{"recipe", std::string(name_of(plan.recipe))},
                    {"hidden", fmt::format("{}", fmt::join(plan.hidden, ","))},
                    {"activation", std::string(name_of(plan.activation))},
                    {"ensemble", fmt::to_string(nets)},
                    {"loss", std::string(name_of(descent.objective.loss))},
                    {"dropout", fmt::to_string(descent.objective.dropout)},
                    {"optimizer", std::string(name_of(descent.rule.optimizer))},
                    {"l2", fmt::to_string(descent.rule.l2)},
                    {"weight-decay", fmt::to_string(descent.rule.weight_decay)},
                    {"batch-size", fmt::to_string(descent.batch_size)},
                    {"epochs", fmt::to_string(plan.loop.epochs)},
                    {"learning-rate", fmt::to_string(plan.loop.learning_rate)},
                    {"schedule", std::string(name_of(plan.loop.schedule))}};
  if (descent.rule.optimizer == Optimizer::momentum || descent.rule.optimizer == Optimizer::adam) {
    settings["momentum"] = fmt::to_string(descent.rule.momentum);
  }
  return settings;
}

}  // namespace spinet::mlp
