#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/errors.h"
#include "core/threads.h"
#include "kernels/rows.h"
#include "models/boltzmann/gibbs.h"
#include "models/boltzmann/inference.h"
#include "models/boltzmann/training.h"

namespace spinet::boltzmann {
namespace {

constexpr size_t kCountedSweeps = 4;  // at equilibrium, after an annealing
constexpr size_t kUsualBatch = 256;
constexpr double kExactStepCost = 5e6;  // up to here the default is to sum over all states

/// Runs a phase's blocks of chains, on several threads if there is work for them.
void for_each_block(size_t blocks, double block_cost, FunctionRef<void(size_t)> task) {
  constexpr double kTaskCost = 50'000;
  parallel_blocks(blocks, static_cast<size_t>(kTaskCost / block_cost) + 1, [&](size_t first, size_t count) {
    for (size_t block = first; block < first + count; ++block) task(block);
  });
}

/// A phase's mean of each term's product: p+ or p-.
struct Phase {
  std::vector<double> moments;
  double log_weight = 0;  ///< If exact: the rows' mean, or log Z.
};

/// Whether the clamped phase has no free unit, and so never changes.
bool is_observed(const Job& job, const General& machine) { return machine.hidden() == 0 && job.train.is_complete(); }

/// How many chains each row has. A handful of patterns would leave most lanes idle.
size_t copies_of(const Job& job, const General& machine, const Plan& plan) {
  const size_t rows = job.train.rows();
  if (plan.sampler == Sampler::exact || plan.batch < rows || is_observed(job, machine)) return 1;
  return std::max<size_t>(1, plan.chains / rows);
}

/// Ackley, Hinton and Sejnowski's rule, dG/dw = -(p+ - p-) / T. Centred, the parameters are the weights and biases of
/// units that have their offsets subtracted: the same machine, with a better conditioned gradient.
class GeneralLearner final : public MachineLearner {
 public:
  GeneralLearner(const Job& job, const Plan& plan, General machine, std::span<const double> means)
      : MachineLearner(job, plan),
        machine_(std::move(machine)),
        observed_(is_observed(job, machine_)),
        copies_(copies_of(job, machine_, plan)),
        offsets_(machine_.size()),
        parameters_(padded_matrix(4, machine_.terms.size())) {
    const double off = machine_.off_value();
    for (size_t unit = 0; plan.centred && unit < offsets_.size(); ++unit) {
      offsets_[unit] = off + (1 - off) * (unit < means.size() ? means[unit] : 0.5);
    }
    std::vector<double> centred(machine_.terms.size());
    // w (s_i - m_i)(s_j - m_j) takes w m_j from the bias of i, so the centred bias holds that much more.
    std::ranges::transform(machine_.terms, centred.begin(), &Term::weight);
    for (const Term& link : links()) {
      centred[link.i] += link.weight * offsets_[link.j];
      centred[link.j] += link.weight * offsets_[link.i];
    }
    std::ranges::copy(centred, parameters_.row(0));
    if (plan.sampler == Sampler::exact) firsts_ = job.train.first_equals(all_rows(job.train.rows()));
    start_chains();
  }

  General finish() && { return std::move(machine_); }

  /// The root mean square of p+ - p- in the last step.
  double training_loss(size_t /*rows*/) override { return mismatch_; }
  void save(Copy /*copy*/) override { saved_ = machine_.terms; }
  void restore(Copy /*copy*/) override { machine_.terms = saved_; }

 private:
  const Machine& machine() const override { return machine_; }
  std::span<Term> links() { return std::span(machine_.terms).subspan(offsets_.size()); }
  bool is_whole_batch() const { return plan().batch == job().train.rows(); }

  /// Row r of `states_` belongs to data row r modulo their number, with its free units drawn.
  void start_chains() {
    const Samples& data = job().train;
    const Gibbs gibbs(machine_);
    Random random(job().run.seed, "chains");
    spin::Replicas start;
    states_ = {data.rows() * copies_, machine_.size()};
    for (size_t row = 0; row < states_.rows(); ++row) {
      if (row % spin::kLanes == 0) start = gibbs.uniform_states(random);
      for (size_t unit = 0; unit < states_.cols(); ++unit) {
        states_(row, unit) =
            is_clamped(row, unit) ? data.discrete(row % data.rows(), unit) : start.on(unit, row % spin::kLanes);
      }
    }
    if (plan().sampler == Sampler::exact) return;
    std::vector<std::uint32_t> spread(round_up(plan().chains, spin::kLanes));
    for (size_t i = 0; i < spread.size(); ++i)
      spread[i] = static_cast<std::uint32_t>(i * states_.rows() / spread.size());
    for (size_t first = 0; first < spread.size(); first += spin::kLanes) {
      load_rows(RowList(spread).subspan(first, spin::kLanes), chains_.emplace_back(machine_.size()));
    }
  }

  bool is_clamped(size_t row, size_t unit) const {
    const Matrix<std::uint8_t>& data = job().train.discrete;
    return unit < data.cols() && data(row < data.rows() ? row : row % data.rows(), unit) != Samples::kUnknown;
  }

  void load_rows(RowList rows, spin::Replicas& replicas) const {
    for (size_t lane = 0; lane < rows.size(); ++lane) {
      for (size_t unit = 0; unit < states_.cols(); ++unit) replicas.set(unit, lane, states_(rows[lane], unit) != 0);
    }
  }

  Phase finish_phase(std::vector<double> both_on, double log_weight = 0) const {
    machine_.to_moments(both_on);
    return {std::move(both_on), log_weight};
  }

  Phase observed_phase(RowList rows) const {
    Tallies tallies(machine_.size(), ceil_div(rows.size(), spin::kLanes));
    parallel_blocks(rows.size(), spin::kLanes, [&](size_t first, size_t count) {
      spin::Replicas replicas(machine_.size());
      load_rows(rows.subspan(first, count), replicas);
      tallies.record(first / spin::kLanes, replicas, first_lanes(count));
    });
    return finish_phase(tallies.both_on(machine_.terms));
  }

  /// Equal rows are summed once. The number of parts is fixed by the rows, so that threads change no bit.
  Phase exact_clamped_phase(RowList rows) const {
    constexpr size_t kMostParts = 16;
    std::vector<std::uint32_t> counts(firsts_.size());
    std::vector<std::uint32_t> distinct;
    for (const size_t row : rows) {
      if (counts[firsts_[row]]++ == 0) distinct.push_back(firsts_[row]);
    }
    const size_t parts = std::min(kMostParts, ceil_div(distinct.size(), kMostParts));
    std::vector<Phase> sums(parts, {std::vector<double>(machine_.terms.size())});
    parallel_for(parts, [&](size_t part) {
      for (size_t i = part; i < distinct.size(); i += parts) {
        const std::vector<float> row = job().train.fetch(distinct[i]);
        const double share = counts[distinct[i]] / static_cast<double>(rows.size());
        sums[part].log_weight += share * machine_.add_exact_statistics(row, share, sums[part].moments);
      }
    });
    for (const Phase& part : std::span(sums).subspan(1)) {
      std::ranges::transform(sums[0].moments, part.moments, sums[0].moments.begin(), std::plus<>());
      sums[0].log_weight += part.log_weight;
    }
    return finish_phase(std::move(sums[0].moments), sums[0].log_weight);
  }

  const Phase& exact_free_phase() {
    if (free_) return *free_;
    std::vector<double> both_on(machine_.terms.size());
    const double log_z = machine_.add_exact_statistics(std::vector<float>(job().units.size(), NAN), 1, both_on);
    return free_.emplace(finish_phase(std::move(both_on), log_z));
  }

  size_t counted_sweeps() const {
    return plan().sampler == Sampler::anneal ? kCountedSweeps : std::min(plan().sweeps, kCountedSweeps);
  }
  double block_cost() const { return machine_.sweep_cost() * static_cast<double>(spin::kLanes * plan().sweeps); }

  /// Brings one block to equilibrium, and records its states. Annealing starts hot enough to forget the last ones.
  void settle(const Gibbs& gibbs, spin::Replicas& replicas, const spin::Replicas* clamped, Random random,
              FunctionRef<void(size_t)> record) const {
    const size_t annealing = plan().sampler == Sampler::anneal ? plan().sweeps : 0;
    const size_t uncounted = annealing > 0 ? annealing : plan().sweeps - counted_sweeps();
    const auto beta_of = [&](size_t sweep) { return annealed_beta(sweep + 1, annealing); };
    const auto after = [&](size_t sweep) {
      if (sweep >= uncounted) record(sweep - uncounted);
    };
    gibbs.run(replicas, uncounted + counted_sweeps(), beta_of, after, random, clamped);
  }

  Phase sampled_clamped_phase(const Gibbs& gibbs, RowList batch, Random random) {
    const std::vector<std::uint32_t> every_copy = all_rows(copies_ > 1 ? states_.rows() : 0);
    const RowList rows = copies_ > 1 ? every_copy : batch;
    const size_t blocks = ceil_div(rows.size(), spin::kLanes);
    Tallies tallies(machine_.size(), blocks * counted_sweeps());
    for_each_block(blocks, block_cost(), [&](size_t block) {
      const RowList lanes =
          rows.subspan(block * spin::kLanes, std::min(spin::kLanes, rows.size() - block * spin::kLanes));
      spin::Replicas replicas(machine_.size());
      spin::Replicas clamped(machine_.size());
      load_rows(lanes, replicas);
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        for (size_t unit = 0; unit < states_.cols(); ++unit) clamped.set(unit, lane, is_clamped(lanes[lane], unit));
      }
      settle(gibbs, replicas, &clamped, random.fork(block), [&](size_t sweep) {
        tallies.record(block * counted_sweeps() + sweep, replicas, first_lanes(lanes.size()));
      });
      for (size_t lane = 0; lane < lanes.size(); ++lane) {
        for (size_t unit = 0; unit < states_.cols(); ++unit)
          states_(lanes[lane], unit) = replicas.on(unit, lane) ? 1 : 0;
      }
    });
    return finish_phase(tallies.both_on(machine_.terms));
  }

  Phase sampled_free_phase(const Gibbs& gibbs, Random random) {
    Tallies tallies(machine_.size(), chains_.size() * counted_sweeps());
    for_each_block(chains_.size(), block_cost(), [&](size_t block) {
      settle(gibbs, chains_[block], nullptr, random.fork(block), [&](size_t sweep) {
        tallies.record(block * counted_sweeps() + sweep, chains_[block],
                       first_lanes(plan().chains - block * spin::kLanes));
      });
    });
    return finish_phase(tallies.both_on(machine_.terms));
  }

  void step(RowList rows, double rate, size_t number, Random random) override {
    if (observed_ && !clamped_) clamped_ = observed_phase(rows);
    if (plan().sampler == Sampler::exact) {
      if (!clamped_) clamped_ = exact_clamped_phase(rows);
      descend(clamped_->moments, exact_free_phase().moments, rate, number);
    } else {
      const Gibbs gibbs(machine_);
      if (!clamped_) clamped_ = sampled_clamped_phase(gibbs, rows, random.fork(0));
      descend(clamped_->moments, sampled_free_phase(gibbs, random.fork(1)).moments, rate, number);
    }
    free_.reset();
    if (!observed_ || !is_whole_batch()) clamped_.reset();
  }

  // The next step needs both phases anyway.
  std::optional<double> free_log_likelihood() override {
    if (plan().sampler != Sampler::exact || !is_whole_batch()) return std::nullopt;
    if (!clamped_) clamped_ = exact_clamped_phase(all_rows(firsts_.size()));
    if (observed_) {
      clamped_->log_weight =
          std::inner_product(machine_.terms.begin(), machine_.terms.end(), clamped_->moments.begin(), 0.0,
                             std::plus<>(), [](const Term& term, double moment) { return term.weight * moment; }) /
          machine_.temperature();
    }
    return clamped_->log_weight - exact_free_phase().log_weight;
  }

  /// Steps the centred parameters, and turns them back into the machine's terms.
  void descend(std::span<const double> clamped, std::span<const double> free, double rate, size_t number) {
    constexpr std::array<std::uint32_t, 1> kFirstRow{};
    std::vector<Term>& terms = machine_.terms;
    const auto slope = [&](size_t k) { return (free[k] - clamped[k]) / machine_.temperature(); };
    float* gradients = parameters_.row(1);
    double squares = 0;
    for (size_t k = 0; k < terms.size(); ++k) {
      const Term& term = terms[k];
      const double centring = offsets_[term.i] * slope(term.j) + offsets_[term.j] * slope(term.i);
      gradients[k] = static_cast<float>(slope(k) + (term.i == term.j ? 0 : plan().rule.l2 * term.weight - centring));
      squares += (free[k] - clamped[k]) * (free[k] - clamped[k]);
    }
    mismatch_ = std::sqrt(squares / static_cast<double>(terms.size()));

    kernels::Step step = plan().rule.step(rate, number);
    step.l2 = 0;
    kernels::step_rows(step, {parameters_.view().slice_rows(0, 1), gradients, {parameters_.row(2), parameters_.row(3)}},
                       kFirstRow);
    for (size_t k = 0; k < terms.size(); ++k) {
      terms[k].weight = parameters_(0, k);
      if (!(std::abs(terms[k].weight) < 1e20)) mismatch_ = NAN;
    }
    for (const Term& link : links()) {
      terms[link.i].weight -= link.weight * offsets_[link.j];
      terms[link.j].weight -= link.weight * offsets_[link.i];
    }
  }

  General machine_;
  bool observed_;
  size_t copies_;
  std::vector<double> offsets_;         ///< What centring subtracts from each unit.
  Matrix<float> parameters_;            ///< Their values, gradients, and the rule's two moments.
  std::vector<std::uint32_t> firsts_;   ///< For each row, the first that equals it.
  Matrix<std::uint8_t> states_;         ///< Of the clamped phase's chains.
  std::vector<spin::Replicas> chains_;  ///< Of the free phase.
  std::optional<Phase> clamped_;        ///< These two hold for the present weights.
  std::optional<Phase> free_;
  std::vector<Term> saved_;
  double mismatch_ = 0;
};

/// Independent units with the data's means. Hidden units get small random weights, or they would all stay alike.
General first_general(const Job& job, const std::optional<std::vector<Link>>& links, UnitStates states,
                      std::span<const double> means) {
  constexpr double kSpread = 0.3;
  const TrainOptions& options = job.options;
  const double temperature = options.boltzmann.temperature.value_or(1);
  General machine(job.units, hidden_units_asked(options), options.boltzmann.states.value_or(states), temperature);
  if (!links) check_all_linkable(machine.size());
  const double span = 1 - machine.off_value();
  for (size_t unit = 0; unit < means.size(); ++unit) {
    machine.terms[unit].weight =
        temperature / span * std::log(means[unit] / (unit < job.units.binary ? 1 - means[unit] : 1));
  }
  const std::vector<std::uint32_t> leaders = group_leaders(job.units, machine.size());
  Random random(job.run.seed, "weights");
  const double spread = kSpread * temperature / (span * span) / std::sqrt(1 + static_cast<double>(means.size()) / 16);
  const auto link = [&](std::uint32_t i, std::uint32_t j) {
    if (j < leaders[i]) machine.terms.push_back({i, j, i < means.size() ? 0 : spread * random.normal()});
  };
  if (links) {
    for (const auto& [j, i] : *links) link(i, j);
  }
  for (std::uint32_t i = 0; !links && i < leaders.size(); ++i) {
    for (std::uint32_t j = 0; j < i; ++j) link(i, j);
  }
  return machine;
}

/// Chains that lag behind the weights make training swing from mode to mode, so a small machine gets more sweeps.
size_t persistent_sweeps(const General& machine, size_t chains) {
  constexpr double kUnnoticedStepCost = 2e5;
  const double affordable = kUnnoticedStepCost / (machine.sweep_cost() * static_cast<double>(chains));
  return std::clamp<size_t>(static_cast<size_t>(affordable), kCountedSweeps, 32);
}

Plan general_plan(const Job& job, const General& machine, double& step_cost) {
  const TrainOptions& options = job.options;
  const size_t rows = job.train.rows();
  const bool observed = is_observed(job, machine);
  const double free_cost = machine.exact_cost();
  const double clamped_cost = observed || std::isinf(free_cost) ? 0 : likelihood_cost(machine, job.train) - free_cost;
  const double batch_share = std::min(1.0, kUsualBatch / static_cast<double>(rows));
  const bool wants_chains = options.boltzmann.sweeps || options.boltzmann.chains;
  const bool cheap = free_cost <= kExactStepCost && clamped_cost * batch_share <= kExactStepCost;
  Plan plan{.sampler = options.boltzmann.sampler.value_or(cheap && !wants_chains ? Sampler::exact : Sampler::pcd)};
  const bool exact = plan.sampler == Sampler::exact;
  if (plan.sampler == Sampler::cd || plan.sampler == Sampler::tempering) {
    refuse("--model boltzmann takes --sampler exact, anneal or pcd, not {}", name_of(plan.sampler));
  }
  if (exact && std::isinf(free_cost))
    refuse("--sampler exact reaches up to 2^24 states, which is 24 units, and this machine has {}; use pcd or anneal",
           machine.size());
  if (exact && wants_chains) refuse("--sampler exact uses neither --sweeps nor --chains");

  const bool whole = observed || (exact && clamped_cost <= kExactStepCost);
  plan.batch = std::min(rows, options.batch_size.value_or(whole ? rows : kUsualBatch));
  plan.chains = kUsualBatch;
  plan.sweeps = plan.sampler == Sampler::anneal ? 20 : persistent_sweeps(machine, plan.chains);
  // The scale of a weight is the temperature, and a quarter of that for spins. Adam moves each by about the rate.
  const double scale = machine.temperature() / std::pow(1 - machine.off_value(), 2);
  // A unit's input moves by the sum of its links' steps, so past 16 links a unit the rate falls.
  const double crowding =
      std::max(1.0, static_cast<double>(machine.terms.size()) / static_cast<double>(machine.size()) / 16);
  plan.rule = {.optimizer = Optimizer::adam, .beta2 = 0.99, .l2 = 0.1 / static_cast<double>(rows) / (scale * scale)};
  const Optimizer optimizer =
      options.optimizer.value_or(options.recipe == Recipe::plain ? Optimizer::sgd : Optimizer::adam);
  const bool adaptive = optimizer == Optimizer::adam || optimizer == Optimizer::rprop;
  plan.loop = {.learning_rate = (adaptive ? (exact ? 0.1 : 0.05) * scale : 0.5 * scale * scale) / crowding,
               .schedule = Schedule::linear};
  plan.settle(job, exact && observed ? 400 : 1000, 3);
  step_cost = exact ? free_cost + clamped_cost * static_cast<double>(plan.batch) / static_cast<double>(rows)
                    : machine.sweep_cost() * static_cast<double>(plan.sweeps * plan.chains);
  return plan;
}

}  // namespace

void check_all_linkable(size_t units) {
  constexpr size_t kMostLinked = 6000;
  if (units <= kMostLinked) return;
  refuse("all pairs of up to {} units can be linked, and there are {}; give --edges, or use --model rbm", kMostLinked,
         units);
}

Trained train_general(const Job& job, const std::optional<std::vector<Link>>& links, UnitStates states) {
  const std::vector<double> means = job.train.means(job.units);
  General machine =
      job.resumed != nullptr ? dynamic_cast<const General&>(*job.resumed) : first_general(job, links, states, means);
  double step_cost = 0;
  const Plan plan = general_plan(job, machine, step_cost);
  GeneralLearner learner(job, plan, std::move(machine), means);
  learner.run(step_cost);
  return {std::make_unique<General>(std::move(learner).finish()), plan.settings()};
}

}  // namespace spinet::boltzmann
