#include "models/mlp/automatic.h"

#include <algorithm>
#include <cmath>

namespace spinet::mlp {
namespace {

constexpr double kSmallTableRows = 3000;
constexpr double kLargeTableRows = 100'000;
constexpr size_t kWideInputs = 200;

template <class T>
T by_effort(Effort effort, T low, T normal, T high) {
  return effort == Effort::low ? low : (effort == Effort::normal ? normal : high);
}

/// The inputs that a row sets: every dense one, and the mean squared length of its sparse part.
double active_inputs(const Features& features, RowList rows) {
  rows = rows.first(std::min<size_t>(rows.size(), features.sparse.cols > 0 ? 1024 : 0));
  double squares = 0;
  for (const size_t row : rows) {
    for (size_t i = features.sparse.offsets[row]; i < features.sparse.offsets[row + 1]; ++i) {
      squares += features.sparse.values[i] * features.sparse.values[i] / static_cast<double>(rows.size());
    }
  }
  return std::max(1.0, static_cast<double>(features.dense_cols()) + squares);
}

/// The first layer holds most weights of a table's net, a row for each knot and category, so it is the narrower one.
std::vector<size_t> hidden_layers(const ModelShape& shape, double rows, Effort effort) {
  constexpr size_t kManyInputs = 4096;
  const bool roomy = rows >= (effort == Effort::high ? kSmallTableRows : kLargeTableRows) && effort != Effort::low;
  size_t first = roomy ? 128 : 64;
  size_t second = rows < kSmallTableRows || effort == Effort::low ? 64 : (roomy ? 192 : 128);
  // Fewer rows than inputs span few directions, and a narrow layer holds them.
  const bool has_few_rows = rows < static_cast<double>(shape.dense_inputs) && effort != Effort::high;
  if (shape.dense_inputs > kWideInputs && !has_few_rows) first *= 2;
  if (shape.sparse_inputs + (has_few_rows ? shape.dense_inputs : 0) > kManyInputs) first /= 2;
  if (shape.outputs > 64) {  // many classes need room to stay apart
    first = std::max<size_t>(first, 128);
    second = std::max<size_t>(second, 256);
  }
  return {first, second};
}

}  // namespace

DataPlan automatic_data_plan(const TrainOptions& options, const DataOutline& data) {
  constexpr double kEnoughHeldOut = 2500;  // rows in each fold; more would not choose a better epoch
  const Effort effort = options.effort.value_or(Effort::normal);
  const auto rows = static_cast<double>(data.rows);
  const bool small = rows < kSmallTableRows;
  size_t nets = by_effort<size_t>(effort, 1, small ? 4 : 2, small ? 8 : 4);
  if (data.columns > kWideInputs && !small) nets = by_effort<size_t>(effort, 1, 1, 4);
  nets = options.ensemble.value_or(nets);
  const double share = std::min({small ? 0.125 : 0.08, kEnoughHeldOut / rows, 1.0 / std::max<size_t>(nets, 2)});
  return {.robust = true,
          .knots = static_cast<size_t>(std::clamp(std::sqrt(rows) / 2, 4.0, 48.0)),
          .folds = nets,
          .validation_share = share};
}

Plan automatic_plan(const FitJob& job, Effort effort) {
  const ModelShape shape = job.shape();
  const auto rows = static_cast<double>(job.rows);
  const bool wide = shape.dense_inputs > kWideInputs;
  Plan plan{.recipe = Recipe::automatic,
            .hidden = hidden_layers(shape, rows, effort),
            .activation = wide ? Activation::relu : Activation::silu,
            .input_fan_in = active_inputs(job.train.features, job.folds[0].train),
            .calibrate = shape.classification};

  // A small table is seen often, a large one a few times.
  const double least_epochs = std::clamp(4e6 / rows, 3.0, wide ? 6.0 : 10.0);
  const double epochs = std::clamp(400'000 / rows, least_epochs, 150.0) * by_effort(effort, 0.5, 1.0, 2.0);
  plan.loop = {.epochs = static_cast<size_t>(std::ceil(epochs)),
               .learning_rate = wide ? 0.004 : (shape.classification ? 0.007 : 0.011),
               .schedule = Schedule::linear,
               .warm_up = 0.05};

  Descent& descent = plan.descent;
  const double most_batch = wide || rows >= kLargeTableRows ? 192 : 96;
  descent.batch_size = round_up(static_cast<size_t>(std::clamp(rows / 64, 24.0, most_batch)), 6);  // whole tiles
  descent.rule = {.optimizer = Optimizer::adam, .beta2 = 0.95, .weight_decay = 0.05};
  // Chance alone gives a gradient the signal-to-noise ratio sqrt(batch / rows). Among few inputs, few are useless.
  const double crowding = std::min(1.0, static_cast<double>(shape.dense_inputs) / 50);
  descent.selection = 0.6 * crowding * std::sqrt(std::min(1.0, static_cast<double>(descent.batch_size) / rows));
  descent.objective.smoothing = shape.classification ? (wide ? 0.1 : 0.02) : 0;
  descent.objective.dropout = epochs < 10 ? 0 : 0.1;  // rows seen so seldom are not learnt by heart
  return plan;
}

RateFactors automatic_rates(const Plan& plan) {
  constexpr double kReferenceFanIn = 128;
  const double first = std::sqrt(kReferenceFanIn / plan.input_fan_in);
  RateFactors rates{.layers = {1.5 * first}, .sparse = 0.7 * first, .knots = 0.6};
  for (const size_t width : plan.hidden)
    rates.layers.push_back(std::sqrt(kReferenceFanIn / static_cast<double>(width)));
  return rates;
}

}  // namespace spinet::mlp
