#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/denormals.h"
#include "core/errors.h"
#include "core/limits.h"
#include "core/threads.h"
#include "kernels/binary_product.h"
#include "kernels/gaussian_units.h"
#include "kernels/logistic_units.h"
#include "kernels/rows.h"
#include "models/boltzmann/restricted.h"
#include "models/boltzmann/training.h"

namespace spinet::boltzmann {
namespace {

constexpr size_t kHotterRungs = 9;        // of tempering, evenly spaced in beta
constexpr double kParallelCost = 60'000;  // a cheaper step is done before a second thread wakes
constexpr size_t kLeastTaskRows = 12;
constexpr size_t kBusyChains = 48;  // from these two on, tables of sums beat lists of the units that are on
constexpr float kBusyActivity = 0.25F;
constexpr float kOffsetRate = 0.01F;

/// The weighted sum of a matrix's rows, through the look-up kernel.
void sum_rows(std::span<const float> factors, RowList places, MatrixView<const float> rows, float* out) {
  const std::array<std::uint64_t, 2> offsets{0, factors.size()};
  std::fill_n(out, padded(rows.cols), 0.0F);
  kernels::look_up({offsets.data(), places.data(), factors.data(), 1, rows.rows}, places.first(1), rows, out,
                   {out, 1, rows.cols});
}

/// A bias with its gradient and its velocity.
struct BiasSteps {
  explicit BiasSteps(size_t size) : gradient(padded(size)), velocity(padded(size)) {}

  void apply(kernels::Step step, AlignedVector<float>& bias) {
    constexpr std::array<std::uint32_t, 1> kOnlyRow{};
    step.l2 = 0;
    kernels::step_rows(step, {{bias.data(), 1, bias.size()}, gradient.data(), {velocity.data()}}, kOnlyRow);
  }

  AlignedVector<float> gradient;
  AlignedVector<float> velocity;
};

/// Descends the centred gradient (Melchior, Fischer and Wiskott, 2016). With offsets m and l for the visible and the
/// hidden units, a share s_r of 1/chains for each chain and -1/rows for each row of data, and d_r = s_r (h_r - l):
///   dW = sum (v_r - m) d_r,   db = sum s_r v_r - dW l,   dc = sum d_r - dW^T m.
/// The batch has the row (m, -sum d_r) first, so dW is one product whose other rows stay binary; then come the
/// chains, and then the data.
class RestrictedLearner final : public MachineLearner {
 public:
  RestrictedLearner(const Job& job, const Plan& plan, Restricted machine, std::span<const double> means)
      : MachineLearner(job, plan),
        machine_(std::move(machine)),
        batch_(1 + plan.chains + plan.batch, job.units.size(), machine_.hidden()),
        deltas_(padded_matrix(batch_.visible.rows(), machine_.hidden())),
        places_(all_rows(batch_.visible.rows())),
        visible_factors_(places_.size()),
        hidden_factors_(places_.size()),
        hidden_offset_(padded(machine_.hidden())),
        visible_steps_(job.units.size()),
        hidden_steps_(machine_.hidden()),
        velocity_(plan.rule.optimizer == Optimizer::momentum ? machine_.weights.storage().size() : 0) {
    if (plan.centred) std::ranges::copy(means, batch_.visible.row(0));
    if (!job.train.is_complete()) start_guesses();
    start_chains();
  }

  Restricted finish() && {
    machine_.chain_inputs.clear();
    for (size_t chain = 0; plan().sampler != Sampler::cd && chain < plan().chains; ++chain) {
      std::ranges::copy(batch_.inputs.view()[1 + chain], std::back_inserter(machine_.chain_inputs));
    }
    return std::move(machine_);
  }

  /// The reconstruction error, -log p(v | E[h | v]), on rows from all over the data.
  double training_loss(size_t /*rows*/) override {
    ChainStore probe = spread_rows(std::min<size_t>(64, data().rows()));
    Matrix<float> inputs = padded_matrix(probe.visible.rows(), probe.visible.cols());
    machine_.hidden_means(probe.visible.view(), probe.inputs.view());
    machine_.down(probe.inputs.view(), inputs.view());
    double loss = 0;
    for (size_t row = 0; row < inputs.rows(); ++row)
      loss -= machine_.log_conditional(probe.visible.row(row), inputs.row(row));
    return loss / static_cast<double>(inputs.rows());
  }

  void save(Copy /*copy*/) override { saved_ = machine_; }
  void restore(Copy /*copy*/) override { machine_ = saved_.value_or(machine_); }

  double step_cost() const {
    const size_t sweeps = plan().sweeps * plan().chains * (1 + hotter_.size());
    return machine_.sweep_cost() * static_cast<double>(sweeps + plan().batch);
  }

 private:
  const Machine& machine() const override { return machine_; }
  const Samples& data() const { return guessed_ ? *guessed_ : job().train; }

  ChainStore spread_rows(size_t count) const {
    std::vector<std::uint32_t> rows(count);
    for (size_t i = 0; i < count; ++i) rows[i] = static_cast<std::uint32_t>(i * data().rows() / count);
    ChainStore store(count, job().units.size(), machine_.hidden());
    data().fetch(rows, store.visible.view());
    return store;
  }

  /// Unknown values start as draws of independent units.
  void start_guesses() {
    guessed_ = job().train;
    std::ranges::fill(guessed_->has_gaps, 0);
    ChainStore scratch(1, job().units.size(), machine_.hidden());
    const Random random(job().run.seed, "guesses");
    for (size_t row = 0; row < job().train.rows(); ++row) {
      if (job().train.has_gaps[row] == 0) continue;
      machine_.redraw(scratch.rows(), 0, random.fork(row));
      keep_guesses(row, scratch.visible.row(0));
    }
  }

  void keep_guesses(size_t row, const float* drawn) {
    const Samples& given = job().train;
    const size_t discrete = given.discrete.cols();
    for (size_t unit = 0; unit < discrete; ++unit) {
      if (given.discrete(row, unit) == Samples::kUnknown) guessed_->discrete(row, unit) = drawn[unit] > 0 ? 1 : 0;
    }
    for (size_t g = 0; g < given.gaussian.cols(); ++g) {
      if (std::isnan(given.gaussian(row, g))) guessed_->gaussian(row, g) = drawn[discrete + g];
    }
  }

  void start_chains() {
    ChainStore start = spread_rows(plan().chains);
    machine_.up(start.visible.view(), start.inputs.view());
    const size_t hidden = machine_.hidden();
    AlignedVector<float> means(hidden_offset_.size());
    for (size_t chain = 0; chain < plan().chains; ++chain) {
      kernels::unit_probabilities(start.inputs.view()[chain], means.data());
      if (plan().centred) kernels::blend(hidden_offset_, 1, means.data(), 1 / static_cast<float>(plan().chains));
      const bool kept = (chain + 1) * hidden <= machine_.chain_inputs.size();
      std::copy_n(kept ? &machine_.chain_inputs[chain * hidden] : start.inputs.row(chain), hidden,
                  batch_.inputs.row(1 + chain));
    }
    if (plan().sampler == Sampler::tempering) hotter_.assign(kHotterRungs, start);
  }

  void step(RowList rows, double rate, size_t number, Random random) override {
    const size_t chains = plan().sampler == Sampler::cd ? rows.size() : plan().chains;
    const bool parallel = step_cost() > kParallelCost;
    const size_t tasks =
        parallel ? std::clamp<size_t>(std::max(chains, rows.size()) / kLeastTaskRows, 1, thread_count()) : 1;
    const auto part = [&](size_t first, size_t count, size_t task) {
      return batch_.rows().slice(first + task * count / tasks, (task + 1) * count / tasks - task * count / tasks);
    };
    parallel_for_pinned(tasks, [&](size_t task) {
      const FlushDenormals flush;
      const ChainRows clamped = part(1 + chains, rows.size(), task);
      ChainRows free = part(1, chains, task);
      free.busy = chains >= kBusyChains && activity_ > kBusyActivity;
      clamp(rows.subspan(clamped.first - 1 - chains, clamped.visible.rows), clamped, random.fork(0));
      run_free(free, clamped, random.fork(1));
      weigh(clamped, -1 / static_cast<float>(rows.size()));
      weigh(free, 1 / static_cast<float>(chains));
    });
    descend(chains, rows.size(), plan().rule.step(rate, number), parallel);
  }

  /// A row with gaps is a persistent chain of its own, in which only the unknown units move.
  void clamp(RowList rows, const ChainRows& clamped, Random random) {
    data().fetch(rows, clamped.visible);
    machine_.up(clamped.visible, clamped.inputs);
    if (std::ranges::none_of(rows, [&](size_t row) { return job().train.has_gaps[row] != 0; })) return;
    machine_.redraw(clamped, 1, random);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (job().train.has_gaps[rows[i]] != 0) keep_guesses(rows[i], clamped.visible.row(i));
    }
    data().fetch(rows, clamped.visible);
    machine_.up(clamped.visible, clamped.inputs);
  }

  void run_free(const ChainRows& chains, const ChainRows& clamped, Random random) {
    for (size_t row = 0; plan().sampler == Sampler::cd && row < chains.inputs.rows; ++row) {
      std::ranges::copy(clamped.inputs[row], chains.inputs.row(row));
    }
    for (size_t sweep = 0; sweep < plan().sweeps; ++sweep) {
      const auto rung = [&](size_t k) {
        return k < hotter_.size() ? hotter_[k].rows().slice(chains.first - 1, chains.inputs.rows) : chains;
      };
      const auto beta = [&](size_t k) { return static_cast<double>(k + 1) / static_cast<double>(hotter_.size() + 1); };
      for (size_t k = 0; k <= hotter_.size(); ++k) {
        const Random stream = random.fork(sweep).fork(k);
        machine_.sweep(rung(k), beta(k), stream);
        if (k > 0) exchange(rung(k - 1), beta(k - 1), rung(k), beta(k), stream.fork(2));
      }
    }
  }

  /// Parallel tempering (Desjardins and others, 2010): neighbours swap states by Metropolis's rule.
  void exchange(const ChainRows& hot, double hot_beta, const ChainRows& cold, double cold_beta, Random random) const {
    for (size_t row = 0; row < hot.inputs.rows; ++row) {
      const auto gain_from_cooling = [&](const ChainRows& chains) {
        return machine_.log_weight(chains.visible.row(row), chains.inputs.row(row), cold_beta) -
               machine_.log_weight(chains.visible.row(row), chains.inputs.row(row), hot_beta);
      };
      if (random.fork(hot.first + row).uniform() >= std::exp(gain_from_cooling(hot) - gain_from_cooling(cold)))
        continue;
      std::ranges::swap_ranges(hot.visible[row], cold.visible[row]);
      std::ranges::swap_ranges(hot.inputs[row], cold.inputs[row]);
    }
  }

  /// Writes the rows' deltas, and their factors in the biases' gradients.
  void weigh(const ChainRows& rows, float share) {
    const std::span<const float> offset = batch_.visible.view()[0];
    const double offset_square = kernels::inner_product(offset, offset.data());
    for (size_t i = 0, row = rows.first; i < rows.inputs.rows; ++i, ++row) {
      float* delta = deltas_.row(row);
      kernels::unit_probabilities(rows.inputs[i], delta);
      kernels::blend({delta, hidden_offset_.size()}, share, hidden_offset_.data(), -share);
      visible_factors_[row] = share - static_cast<float>(kernels::inner_product(hidden_offset_, delta));
      hidden_factors_[row] =
          static_cast<float>(1 + offset_square - kernels::inner_product(offset, rows.visible.row(i)));
    }
  }

  void descend(size_t chains, size_t rows, const kernels::Step& step, bool parallel) {
    const FlushDenormals flush;
    const size_t used = 1 + chains + rows;
    const MatrixView<const float> visible = batch_.visible.view().slice_rows(0, used);
    const MatrixView<const float> deltas = deltas_.view().slice_rows(0, used);
    AlignedVector<float>& of_data = hidden_steps_.gradient;  // l minus the data's mean hidden state; 0 until now
    const std::span<float> first_delta(deltas_.row(0), of_data.size());
    std::ranges::fill(first_delta, 0.0F);
    kernels::add_rows(deltas.slice_rows(1, chains), first_delta.data());
    kernels::add_rows(deltas.slice_rows(1 + chains, rows), of_data.data());
    kernels::blend(first_delta, -1, of_data.data(), -1);
    activity_ = std::transform_reduce(hidden_offset_.begin(), hidden_offset_.end(), of_data.begin(), 0.0F,
                                      std::plus<>(), std::minus<>()) /
                static_cast<float>(machine_.hidden());
    if (plan().centred) kernels::blend(hidden_offset_, 1, of_data.data(), -kOffsetRate);
    visible_factors_[0] = -std::accumulate(&visible_factors_[1], visible_factors_.data() + used, 0.0F);

    const size_t blocks = ceil_div(visible.cols, kernels::kStateBlock);
    const kernels::Learn target{&machine_.weights, &machine_.transposed, {velocity_.data()}, nullptr, &step, parallel};
    const auto task = [&](size_t block) {
      const FlushDenormals flush_task;
      if (block < blocks) return kernels::learn_states(visible, deltas, block, target);
      sum_rows(std::span(visible_factors_).first(used), places_, visible, visible_steps_.gradient.data());
      sum_rows(std::span(hidden_factors_).first(used), places_, deltas, hidden_steps_.gradient.data());
      visible_steps_.apply(step, machine_.visible_bias);
      hidden_steps_.apply(step, machine_.hidden_bias);
      step_precisions(visible.slice_rows(1, chains), visible.slice_rows(1 + chains, rows), step);
    };
    if (parallel) return parallel_for_pinned(blocks + 1, task);
    for (size_t block = 0; block <= blocks; ++block) task(block);
  }

  /// The likelihood's slope in a precision is half of what the chains' mean square exceeds the data's by.
  void step_precisions(MatrixView<const float> chains, MatrixView<const float> rows, const kernels::Step& step) {
    constexpr float kLeast = 0.1F;
    constexpr float kMost = 25;  // a column that never varies would have no bound
    const float rate = step.rule == Optimizer::momentum ? step.rate / (1 - step.beta1) : step.rate;
    const size_t count = machine_.precisions.size();
    std::vector<float> slopes(count);
    kernels::add_column_squares(chains.slice_cols(rows.cols - count, count), 0.5F / chains.rows, slopes.data());
    kernels::add_column_squares(rows.slice_cols(rows.cols - count, count), -0.5F / rows.rows, slopes.data());
    for (size_t g = 0; g < count; ++g) {
      const float slope = std::clamp(slopes[g], -1.0F, 1.0F);
      machine_.precisions[g] = std::clamp(machine_.precisions[g] * (1 + rate * slope), kLeast, kMost);
    }
  }

  Restricted machine_;
  std::optional<Restricted> saved_;
  std::optional<Samples> guessed_;  ///< The data with its gaps filled, if it has any.
  ChainStore batch_;
  std::vector<ChainStore> hotter_;
  Matrix<float> deltas_;
  std::vector<std::uint32_t> places_;
  std::vector<float> visible_factors_;
  std::vector<float> hidden_factors_;
  AlignedVector<float> hidden_offset_;
  float activity_ = 0;  ///< The mean hidden state on the last batch.
  BiasSteps visible_steps_;
  BiasSteps hidden_steps_;
  AlignedVector<float> velocity_;
};

/// Small random weights, and the biases with which independent units have the data's means.
Restricted first_machine(const Job& job, size_t hidden, std::span<const double> means) {
  constexpr double kSpread = 0.02;
  Restricted machine(job.units, hidden);
  Random random(job.run.seed, "weights");
  for (size_t unit = 0, discrete = job.units.discrete(); unit < means.size(); ++unit) {
    const double odds = unit < job.units.binary ? means[unit] / (1 - means[unit]) : means[unit];
    machine.base_bias[unit] = unit < discrete ? static_cast<float>(std::log(odds)) : 0;
    for (size_t j = 0; j < hidden; ++j)
      *machine.weights.at(unit, j) = static_cast<float>(kSpread * (2 * random.uniform() - 1));
  }
  machine.visible_bias = machine.base_bias;
  kernels::transpose(machine.weights, machine.transposed);
  return machine;
}

Plan restricted_plan(const Job& job) {
  const TrainOptions& options = job.options;
  const size_t rows = job.train.rows();
  Plan plan{.sampler = options.boltzmann.sampler.value_or(Sampler::pcd)};
  if (plan.sampler == Sampler::exact || plan.sampler == Sampler::anneal) {
    refuse("--model rbm takes --sampler cd, pcd or tempering, not {}", name_of(plan.sampler));
  }
  if (plan.sampler == Sampler::cd && options.boltzmann.chains)
    refuse("--sampler cd starts a chain at each row, and does not use --chains");
  plan.batch = std::min(rows, options.batch_size.value_or(std::clamp<size_t>(rows / 20, 4, 100)));
  plan.chains = plan.sampler == Sampler::cd ? plan.batch : std::max<size_t>(plan.batch, options.batch_size ? 1 : 32);
  plan.rule.l2 = 0.1 / static_cast<double>(rows);
  plan.loop = {.learning_rate = job.units.gaussian > 0 ? 0.02 : 0.05, .schedule = Schedule::linear};
  plan.settle(job, 30'000, 5);
  if (plan.rule.optimizer != Optimizer::sgd && plan.rule.optimizer != Optimizer::momentum) {
    refuse("--model rbm takes --optimizer sgd or momentum, not {}", name_of(plan.rule.optimizer));
  }
  return plan;
}

}  // namespace

Trained train_restricted(const Job& job) {
  constexpr size_t kMostWeights = size_t{1} << 29;
  constexpr size_t kFewUnits = 200;
  const size_t usual = job.units.size() <= kFewUnits ? 16 : 128;
  const size_t hidden = job.options.hidden ? hidden_units_asked(job.options) : usual;
  if (hidden == 0) refuse("--model rbm has one layer of hidden units; give one number above 0 as --hidden");
  if (job.units.size() * hidden > kMostWeights) {
    refuse("the machine would have {} weights, past the limit of {}; use a smaller --hidden", job.units.size() * hidden,
           kMostWeights);
  }
  const Plan plan = restricted_plan(job);
  const size_t floats = 2 * job.units.size() * hidden + plan.chains * (job.units.size() + hidden);
  require_memory(static_cast<double>(floats * sizeof(float)), "the machine",
                 "use a smaller --hidden, or fewer --chains");
  const std::vector<double> means = job.train.means(job.units);
  RestrictedLearner learner(
      job, plan,
      job.resumed != nullptr ? dynamic_cast<const Restricted&>(*job.resumed) : first_machine(job, hidden, means),
      means);
  learner.run(learner.step_cost());
  return {std::make_unique<Restricted>(std::move(learner).finish()), plan.settings()};
}

}  // namespace spinet::boltzmann
