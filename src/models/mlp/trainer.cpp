#include "models/mlp/trainer.h"

#include <array>
#include <numeric>

#include "core/archive.h"
#include "core/denormals.h"
#include "core/errors.h"
#include "models/mlp/input_selection.h"

namespace spinet::mlp {
namespace {

constexpr size_t kMostPassRows = 512;  // a larger batch adds up the gradients of several passes
constexpr size_t kBlockRows = 48;      // of weights in a task: whole tiles (6) and whole transposed squares (16)
constexpr size_t kLeastThreadWork = 1'000'000;  // multiply-adds in a phase that repay waking one more thread
constexpr size_t kSelectionSteps = 8;           // between pulls on the inputs, each as strong as that many
constexpr size_t kLeastThreadRows = 12;

/// The order within a batch is free. Images of one class have their zeros in like places, which neighbours can skip.
void group_by_class(std::span<std::uint32_t> rows, const Answers& answers) {
  constexpr size_t kGroups = 64;
  if (!answers.is_classification() || rows.size() > kMostPassRows) return;
  const auto group_of = [&](size_t row) { return static_cast<size_t>(answers.classes[row]) % kGroups; };
  std::array<std::uint32_t, kGroups> places{};
  for (const std::uint32_t row : rows) ++places[group_of(row)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
  std::array<std::uint32_t, kMostPassRows> grouped{};
  for (const std::uint32_t row : rows) grouped[places[group_of(row)]++] = row;
  std::copy_n(grouped.begin(), rows.size(), rows.begin());
}

}  // namespace

Trainer::Trainer(Network& network, const Examples& examples, size_t epoch_rows, const Descent& descent, Random random,
                 size_t threads)
    : network_(&network),
      answers_(&examples.answers),
      descent_(descent),
      random_(random),
      epoch_rows_(epoch_rows),
      knots_(examples.features.knots),
      pass_rows_(std::min({ceil_div(descent.batch_size, descent.batch_shares), epoch_rows, kMostPassRows})),
      backprop_(network, examples, descent.objective, pass_rows_),
      sparse_(network.table, examples.features, descent.rule.optimizer),
      noise_(random) {
  descent_.batch_size = std::min(ceil_div(descent.batch_size, descent.batch_shares), epoch_rows);
  descent_.rates.layers.resize(network.layers.size(), 1);
  const Optimizer rule = descent.rule.optimizer;
  for (const Layer& layer : network.layers) {
    states_.push_back({{rule, layer.weights.storage().size()},
                       {rule, layer.bias.size()},
                       {},
                       AlignedVector<float>(layer.bias.size())});
  }
  plan_tasks(threads);
}

/// Every task of the second phase, with its cost.
std::vector<std::pair<Trainer::Task, size_t>> Trainer::list_tasks() const {
  std::vector<std::pair<Task, size_t>> tasks;
  if (network_->table.rows() > 0) tasks.push_back({{Task::Kind::sparse}, sparse_.cost(pass_rows_)});
  for (size_t l = 0; l < network_->layers.size(); ++l) {
    const kernels::PackedMatrix& weights = network_->layers[l].weights;
    const size_t height = backprop_.reads_bytes(l) ? kernels::kByteBlock : kBlockRows;
    const size_t width = backprop_.reads_bytes(l) ? weights.cols() : weights.panel();
    for (size_t col = 0; col < weights.cols(); col += width) {
      const size_t end_col = std::min(col + width, weights.cols());
      for (size_t row = 0; row < weights.rows(); row += height) {
        const size_t rows = std::min(height, weights.rows() - row);
        tasks.push_back(
            {{Task::Kind::weights, l, {row, rows, col}, end_col}, rows * padded(end_col - col) * pass_rows_});
      }
    }
    tasks.push_back({{Task::Kind::bias, l}, 2 * weights.cols() * pass_rows_});
  }
  return tasks;
}

// Each thread gets a run of tasks of equal cost, the same in every step, so that their moments stay in its cache.
void Trainer::plan_tasks(size_t threads) {
  std::vector<std::pair<Task, size_t>> tasks = list_tasks();
  size_t total = 0;
  for (const auto& [task, cost] : tasks) total += cost;
  thread_tasks_.resize(std::clamp<size_t>(total / kLeastThreadWork, 1, threads));
  threads = thread_tasks_.size();
  team_ = Team(threads);

  // A layer with many inputs has more weights than a batch has outputs, so it is cheaper to pass the outputs around.
  const kernels::PackedMatrix& first = network_->layers[0].weights;
  const size_t panels = ceil_div(first.cols(), first.panel());
  const bool splits_evenly = panels % threads == 0 || panels >= 3 * threads;
  if (threads > 1 && splits_evenly && first.rows() >= pass_rows_ && network_->table.rows() == 0) {
    backprop_.share_first_layer(threads);
    std::erase_if(tasks, [&](const auto& entry) {
      const Task& task = entry.first;
      if (task.layer > 0 || task.kind != Task::Kind::weights) return false;
      total -= entry.second;
      if (backprop_.reads_bytes(0)) return true;
      size_t owner = 0;
      while (backprop_.first_column(owner + 1) <= task.block.first_col) ++owner;
      thread_tasks_[owner].push_back(task);
      return true;
    });
    for (size_t part = 0; part < threads && backprop_.reads_bytes(0); ++part) {
      thread_tasks_[part].push_back(
          {Task::Kind::weights, 0, {0, first.rows(), backprop_.first_column(part)}, backprop_.first_column(part + 1)});
    }
  }
  size_t before = 0;
  for (const auto& [task, cost] : tasks) {
    thread_tasks_[(before + cost / 2) * threads / total].push_back(task);
    before += cost;
  }
}

void Trainer::begin_epoch() {
  rows_left_ = epoch_rows_;
  sums_ = {};
}

void Trainer::begin_window(size_t number, RowList rows) {
  order_.assign(rows.begin(), rows.end());
  noise_ = random_.fork(number);
  noise_.shuffle(std::span(order_));
  position_ = 0;
  if (descent_.batch_size > pass_rows_ || rows.size() < epoch_rows_) allow_split_batches();
}

void Trainer::allow_split_batches() {
  for (size_t l = 0; l < states_.size(); ++l) states_[l].pending.resize(network_->layers[l].weights.storage().size());
}

const LossSums& Trainer::advance(double until, const RateSchedule& schedule, double elapsed) {
  const FlushDenormals flush;
  const RowList order = order_;
  const auto share = [&] { return static_cast<double>(position_) / static_cast<double>(order.size()); };
  if (order.empty() || share() >= until) return sums_;
  team_.lead([&] {
    while (share() < until && rows_left_ > 0) {
      if (batch_left_ == 0) batch_left_ = batch_rows_ = std::min(descent_.batch_size, rows_left_);
      const size_t count = std::min(batch_left_, order.size() - position_);
      const double halfway = static_cast<double>(count) / static_cast<double>(2 * order.size());
      if (backprop_.reads_bytes(0)) group_by_class(std::span(order_).subspan(position_, count), *answers_);
      learn_from(order.subspan(position_, count), order.subspan(position_ + count),
                 descent_.rates.all * schedule.at(elapsed + share() + halfway));
      position_ += count;
      rows_left_ -= count;
      if (rows_left_ == 0) sparse_.settle();
    }
  });
  return sums_;
}

/// Adds up the rows' gradients, and takes the step if they complete the batch.
void Trainer::learn_from(RowList rows, RowList upcoming, double rate) {
  is_split_ = rows.size() < batch_rows_ || rows.size() > pass_rows_;
  batch_left_ -= rows.size();
  const bool completes = batch_left_ == 0;
  const kernels::Step step = completes ? descent_.rule.step(rate, ++steps_) : kernels::Step();
  const float scale = 1 / static_cast<float>(batch_rows_);
  while (!rows.empty()) {
    const RowList now = rows.first(std::min(rows.size(), pass_rows_));
    rows = rows.subspan(now.size());
    const Backprop::Batch batch{now, rows.empty() ? upcoming : rows, scale, noise_.bits()};
    run_passes(batch);
    backprop_.add_losses(batch, sums_);
    team_.share(thread_tasks_.size(), [&](size_t thread) {
      const FlushDenormals flush;
      for (const Task& task : thread_tasks_[thread])
        run_task(task, thread, now, completes && rows.empty() ? &step : nullptr);
    });
  }
  if (completes) select_inputs(rate);
}

void Trainer::select_inputs(double rate) {
  if (descent_.selection == 0 || steps_ % kSelectionSteps != 0) return;
  const RateFactors& rates = descent_.rates;
  const double pull = kSelectionSteps * rate * descent_.selection;
  pull_inputs_to_zero(*network_, knots_, pull * rates.layers[0], pull * rates.sparse * rates.knots);
}

void Trainer::run_passes(const Backprop::Batch& batch) {
  if (backprop_.first_layer_parts() > 0) {
    team_.share(backprop_.first_layer_parts(), [&](size_t part) {
      const FlushDenormals flush;
      backprop_.run_first_layer(batch, part);
    });
  }
  const size_t rows = batch.rows.size();
  const size_t parts = std::clamp<size_t>(rows / kLeastThreadRows, 1, thread_tasks_.size());
  team_.share(parts, [&](size_t part) {
    const FlushDenormals flush;
    const size_t first = rows * part / parts;
    backprop_.run(batch, first, rows * (part + 1) / parts - first);
  });
}

void Trainer::run_task(const Task& task, size_t thread, RowList rows, const kernels::Step* step) {
  Layer& layer = network_->layers[task.layer];
  LayerState& state = states_[task.layer];
  const MatrixView<const float> deltas = backprop_.deltas(task.layer, rows.size());
  kernels::Step scaled = step == nullptr ? kernels::Step() : *step;
  const RateFactors& rates = descent_.rates;
  switch (task.kind) {
    case Task::Kind::weights:
      scaled.rate *= static_cast<float>(rates.layers[task.layer]);
      return backprop_.learn(
          task.layer, rows, thread, task.block, task.end_col,
          {.weights = &layer.weights,
           .transposed = backprop_.transposed(task.layer),
           .moments = state.weight_moments.view(),
           .pending = is_split_ ? state.pending.data() : nullptr,
           .step = step == nullptr ? nullptr : &scaled,
           .shared = thread_tasks_.size() > 1 && (task.layer > 0 || backprop_.first_layer_parts() == 0)});
    case Task::Kind::sparse:
      sparse_.add_gradient(rows, deltas);
      scaled.rate *= static_cast<float>(rates.sparse);
      if (step != nullptr) sparse_.step(scaled, static_cast<float>(rates.knots));
      return;
    case Task::Kind::bias:
      constexpr std::uint32_t kOnlyRow = 0;
      kernels::add_rows(deltas, state.bias_gradient.data());
      if (step == nullptr) return;
      scaled.l2 = 0;
      scaled.shrink = 1;
      kernels::step_rows(
          scaled, {{layer.bias.data(), 1, layer.outputs()}, state.bias_gradient.data(), state.bias_moments.view()},
          {&kOnlyRow, 1});
  }
}

LossSums Trainer::measure(RowList rows) {
  LossSums sums;
  team_.lead([&] {
    while (!rows.empty()) {
      const Backprop::Batch batch{.rows = rows.first(std::min(rows.size(), pass_rows_)), .learning = false};
      run_passes(batch);
      backprop_.add_losses(batch, sums);
      rows = rows.subspan(batch.rows.size());
    }
  });
  return sums;
}

void Trainer::restart() {
  backprop_.transpose_all();
  sparse_.forget();
  for (LayerState& state : states_) {
    state.weight_moments.clear();
    state.bias_moments.clear();
  }
  steps_ = 0;
}

void Trainer::transfer(Archive& archive) {
  archive(steps_, rows_left_, batch_rows_, batch_left_, sums_);
  if (batch_left_ > std::min(batch_rows_, rows_left_) || batch_rows_ > descent_.batch_size || rows_left_ > epoch_rows_)
    refuse("the checkpoint is damaged");
  if (batch_left_ > 0) allow_split_batches();
  for (LayerState& state : states_) {
    state.weight_moments.transfer(archive);
    state.bias_moments.transfer(archive);
    if (batch_left_ > 0) archive(std::span(state.pending), std::span(state.bias_gradient));
  }
  sparse_.transfer(archive, batch_left_ > 0);
  notice_weights();
}

}  // namespace spinet::mlp
