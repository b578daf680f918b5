#include "models/linear/online_learner.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/archive.h"
#include "core/denormals.h"
#include "core/errors.h"
#include "core/memory.h"
#include "core/threads.h"
#include "train/metrics.h"

namespace spinet::linear {
namespace {

// Unless it is inlined, GCC takes a function that only prefetches for one without effect, and drops the call.
[[gnu::always_inline]] inline void prefetch_row(const Examples& examples, size_t row) {
  const Answers& answers = examples.answers;
  __builtin_prefetch(answers.is_classification() ? static_cast<const void*>(&answers.classes[row])
                                                 : answers.values.row(row));
  if (!answers.weights.empty()) __builtin_prefetch(&answers.weights[row]);
  if (examples.features.sparse.cols > 0) __builtin_prefetch(examples.features.sparse.offsets + row);
}

LinearModel first_model(const FitJob& job) {
  constexpr double kBytesPerWeight = 20;  // with its copies for the average, the best epoch and the file
  const ModelShape shape = job.shape();
  const size_t weights = shape.dense_inputs * shape.outputs + shape.sparse_inputs * padded(shape.outputs);
  require_room_for_model(job.run, kBytesPerWeight * static_cast<double>(weights));
  return job.resumed != nullptr ? LinearModel::load(*job.resumed, shape) : LinearModel(shape);
}

}  // namespace

OnlineLearner::OnlineLearner(const FitJob& job) : job_(job), model_(first_model(job)), units_(model_.units) {}

void OnlineLearner::train(const LoopOptions& loop, FunctionRef<bool()> is_done) {
  const size_t earlier_epochs = job_.history.epochs.size();
  job_.run_loop(*this, model_, loop, is_done);
  if (job_.history.epochs.size() == earlier_epochs) model_.units = units_;  // interrupted in the first
  model_.settings["epochs"] = fmt::to_string(loop.epochs);
  model_.settings["learning-rate"] = fmt::to_string(loop.learning_rate);
  model_.settings["schedule"] = name_of(loop.schedule);
  model_.settings["converged"] = is_done() && !job_.history.interrupted ? "yes" : "no";
}

void OnlineLearner::begin_epoch(size_t /*number*/) { loss_ = weight_ = 0; }

void OnlineLearner::begin_window(size_t number) {
  order_.assign(rows_at_hand().begin(), rows_at_hand().end());
  Random(job_.run.seed, "order").fork(number).shuffle(std::span(order_));
  position_ = 0;
}

double OnlineLearner::advance(double until, const RateSchedule& schedule, double elapsed) {
  constexpr size_t kStepsAtOneRate = 16;
  constexpr size_t kRowsAhead = 80;  // past those whose features are being fetched
  const FlushDenormals flush;
  const auto size = static_cast<double>(order_.size());
  const size_t end = std::min(order_.size(), round_up(static_cast<size_t>(std::ceil(until * size)), kStepsAtOneRate));
  AlignedVector<float> sums(units_.bias.size());
  float rate = 0;
  for_each_example(job_.train.features, RowList(order_).subspan(position_, end - position_),
                   [&](const Example& example) {
                     if (position_ % kStepsAtOneRate == 0)
                       rate = static_cast<float>(schedule.at(elapsed + position_ / size));
                     if (const size_t ahead = ++position_ + kRowsAhead; ahead < order_.size()) {
                       prefetch_row(job_.train, order_[ahead]);
                     }
                     const float weight = job_.train.answers.weight(example.row);
                     units_.sum(example, sums.data());
                     loss_ += weight * learn(example, sums.data(), rate * weight);
                     weight_ += weight;
                   });
  return weight_ > 0 ? loss_ / weight_ : 0;
}

std::optional<double> OnlineLearner::end_epoch(Epoch& epoch) {
  publish(epoch);
  const RowList rows = job_.folds[0].validation;
  Matrix<float> outputs = padded_matrix(rows.size(), model_.shape.outputs);
  parallel_blocks(rows.size(), kPredictRows, [&](size_t first, size_t count) {
    model_.predict(job_.validation.features, rows.subspan(first, count), outputs.view().slice_rows(first, count));
  });
  Tally tally(job_.validation.answers);
  tally.add(outputs.view(), rows);
  if (tally.empty()) return std::nullopt;
  epoch.validation = tally.figures();
  best_score_ = std::min(best_score_, tally.score());
  return tally.score();
}

double OnlineLearner::mean_loss(const Units& units, size_t rows) {
  AlignedVector<float> sums(units.bias.size());
  double loss = 0;
  double weight = 0;
  for_each_example(job_.train.features, rows_at_hand().first(std::min(rows, rows_at_hand().size())),
                   [&](const Example& example) {
                     units.sum(example, sums.data());
                     loss += job_.train.answers.weight(example.row) * loss_of(example.row, sums.data());
                     weight += job_.train.answers.weight(example.row);
                   });
  return weight > 0 ? loss / weight : 0;
}

double OnlineLearner::training_loss(size_t rows) { return mean_loss(units_, rows); }

void OnlineLearner::save(Copy copy) {
  if (copy == Copy::best) {
    best_ = model_.units;
  } else {
    before_epoch_ = units_;
  }
}

void OnlineLearner::restore(Copy copy) {
  if (!(copy == Copy::best ? best_ : before_epoch_)) refuse("the checkpoint is damaged");
  if (copy == Copy::best) {
    model_.units = *best_;
  } else {
    units_ = *before_epoch_;
  }
}

size_t OnlineLearner::average(const Feed& feed) { return feed.average(units_.parameters()); }

void OnlineLearner::transfer(Archive& archive) {
  for (Units* units : {&units_, &model_.units}) {
    for (const std::span<float> part : units->parameters()) archive(std::span(part));
  }
  transfer_units(archive, best_);
  transfer_units(archive, before_epoch_);
  archive(loss_, weight_, best_score_, model_.sharpness);
}

void OnlineLearner::transfer_units(Archive& archive, std::optional<Units>& units) const {
  char exists = units ? 1 : 0;
  archive(exists);
  if (exists == 0) return;
  if (!units) units.emplace(model_.shape);
  for (const std::span<float> part : units->parameters()) archive(std::span(part));
}

DataPlan plan_linear_data(const TrainOptions& options, const DataOutline& /*data*/, const State* /*resumed*/) {
  const bool validates = options.loss == Loss::auto_select || options.patience.value_or(0) > 0;
  return {.validation_share = validates ? 0.1 : 0};
}

std::unique_ptr<Predictor> load_linear(const State& state, const ModelShape& shape) {
  return std::make_unique<LinearModel>(LinearModel::load(state, shape));
}

LoopOptions linear_loop(const FitJob& job, double default_rate, Schedule default_schedule) {
  constexpr size_t kRowsSeen = 300'000;
  constexpr size_t kRowsBetweenAverages = 4096;
  constexpr size_t kAmpleRows = 10'000'000;  // one layer has settled by then
  const size_t least_epochs = std::clamp<size_t>(kAmpleRows / job.rows, 3, 10);
  const size_t epochs = std::clamp<size_t>(kRowsSeen / job.rows, least_epochs, 1000);
  return {.epochs = job.options.epochs.value_or(epochs),
          .learning_rate = job.options.learning_rate.value_or(default_rate),
          .schedule = job.options.schedule.value_or(default_schedule),
          .patience = job.options.patience.value_or(0),
          .feed = job.feed,
          .rows_between_averages = kRowsBetweenAverages};
}

}  // namespace spinet::linear
