// Sums over a restricted machine's smaller layer, and chains where both layers are too large for that.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/threads.h"
#include "kernels/logistic_units.h"
#include "kernels/rows.h"
#include "models/boltzmann/restricted.h"

namespace spinet::boltzmann {
namespace {

constexpr size_t kStatesAtOnce = 48;
constexpr size_t kStatesPerTask = 32 * kStatesAtOnce;

/// Of an operation on each unit of a layer. Only binary units are done in vectors.
double layer_cost(const Units& units) {
  return 0.4 * static_cast<double>(units.binary) + 6 * static_cast<double>(units.size() - units.binary) + 30;
}

/// A weighted sum of padded rows: short runs in floats, and those in double.
class RowSum {
 public:
  explicit RowSum(size_t size) : run_(padded(size)), sums_(size) {}

  void add(const float* row, double weight) {
    kernels::blend(run_, 1, row, static_cast<float>(weight));
    if (++count_ % kStatesAtOnce == 0) flush();
  }
  void append_to(std::vector<double>& out) {
    flush();
    out.insert(out.end(), sums_.begin(), sums_.end());
  }

 private:
  void flush() {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += std::exchange(run_[i], 0.0F);
  }

  AlignedVector<float> run_;
  std::vector<double> sums_;
  size_t count_ = 0;
};

std::vector<double> joined(RowSum& visible, RowSum& hidden) {
  std::vector<double> means;
  visible.append_to(means);
  hidden.append_to(means);
  return means;
}

}  // namespace

bool Restricted::sums_over_hidden() const { return std::exp2(hidden()) < units_.states(); }

double Restricted::exact_cost() const {
  const double states = std::min(std::exp2(hidden()), units_.states());
  if (states > kMostStates) return std::numeric_limits<double>::infinity();
  return states * layer_cost(sums_over_hidden() ? units_ : Units{hidden()});
}

double Restricted::sweep_cost() const {
  return 0.015 * static_cast<double>(weights.rows() * hidden()) + layer_cost(units_) + layer_cost({hidden()});
}

template <class Visit>
void Restricted::visit_states(std::span<const size_t> numbers, const Visit& visit) const {
  const bool over_hidden = sums_over_hidden();
  const std::vector<kernels::Digit> digits = (over_hidden ? Units{hidden()} : units_).digits();
  const size_t rows = std::min(kStatesAtOnce, numbers.size());
  Matrix<float> states = padded_matrix(rows, over_hidden ? hidden() : weights.rows());
  Matrix<float> inputs = padded_matrix(rows, over_hidden ? weights.rows() : hidden());
  for (size_t first = 0; first < numbers.size(); first += rows) {
    const size_t count = std::min(rows, numbers.size() - first);
    for (size_t i = 0; i < count; ++i) write_state(digits, numbers[first + i], states.row(i));
    const auto pass = over_hidden ? &Restricted::down : &Restricted::up;
    (this->*pass)(states.view().slice_rows(0, count), inputs.view().slice_rows(0, count));
    for (size_t i = 0; i < count; ++i) visit(first + i, states.row(i), inputs.row(i));
  }
}

AlignedVector<double> Restricted::layer_log_weights() const {
  const bool over_hidden = sums_over_hidden();
  AlignedVector<double> table(static_cast<size_t>(std::min(std::exp2(hidden()), units_.states())));
  parallel_blocks(table.size(), kStatesPerTask, [&](size_t first, size_t count) {
    std::vector<size_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    visit_states(numbers, [&](size_t i, const float* state, const float* inputs) {
      table[first + i] = over_hidden
                             ? kernels::inner_product({state, hidden()}, hidden_bias.data()) + visible_log_sum(inputs)
                             : log_weight(state, inputs);
    });
  });
  return table;
}

double Restricted::exact_log_partition() const {
  AlignedVector<double> table = layer_log_weights();
  return kernels::normalize(table);
}

std::vector<double> Restricted::exact_means() const {
  constexpr double kNegligible = 1e-8;  // of all the states that are passed over, together
  AlignedVector<double> table = layer_log_weights();
  kernels::normalize(table);
  std::vector<size_t> likely;
  for (size_t number = 0; number < table.size(); ++number) {
    if (table[number] * static_cast<double>(table.size()) > kNegligible) likely.push_back(number);
  }
  const bool over_hidden = sums_over_hidden();
  RowSum visible_sum(weights.rows());
  RowSum hidden_sum(hidden());
  AlignedVector<float> means(padded(std::max(weights.rows(), hidden())));
  visit_states(likely, [&](size_t i, const float* state, const float* inputs) {
    if (over_hidden) {
      visible_means(inputs, means.data());
    } else {
      kernels::unit_probabilities({inputs, hidden()}, means.data());
    }
    visible_sum.add(over_hidden ? means.data() : state, table[likely[i]]);
    hidden_sum.add(over_hidden ? state : means.data(), table[likely[i]]);
  });
  return joined(visible_sum, hidden_sum);
}

void Restricted::draw_exactly(Random random, MatrixView<float> rows) const {
  AlignedVector<double> table = layer_log_weights();
  kernels::normalize(table);
  const bool over_hidden = sums_over_hidden();
  visit_states(draw_indices(table, rows.rows, random), [&](size_t i, const float* state, const float* inputs) {
    if (over_hidden) return draw_visible(inputs, 1, random, rows.row(i));
    std::copy_n(state, rows.cols, rows.row(i));
  });
}

std::array<double, kBlockChains> Restricted::estimate_log_partition(size_t sweeps, Random random) const {
  ChainStore chains(kBlockChains, weights.rows(), hidden());
  std::array<double, kBlockChains> runs{};
  runs.fill(visible_log_sum(base_bias.data(), 0) + static_cast<double>(hidden()) * std::numbers::ln2);
  for (size_t done = 0; done < sweeps; ++done) {
    const double beta = annealed_beta(done, sweeps);
    const double next = annealed_beta(done + 1, sweeps);
    sweep(chains.rows(), beta, random.fork(done));
    for (size_t run = 0; run < kBlockChains; ++run) {
      const float* state = chains.visible.row(run);
      runs[run] += log_weight(state, chains.inputs.row(run), next) - log_weight(state, chains.inputs.row(run), beta);
    }
  }
  return runs;
}

// Averages conditional means rather than states, which leaves less noise.
std::vector<double> Restricted::estimate_means(size_t sweeps, Random random) const {
  ChainStore chains(kBlockChains, weights.rows(), hidden());
  const size_t annealing = sweeps / 2;
  for (size_t done = 0; done < annealing; ++done)
    sweep(chains.rows(), annealed_beta(done, annealing), random.fork(done));
  const double share = 1 / static_cast<double>((sweeps - annealing) * kBlockChains);
  RowSum visible_sum(weights.rows());
  RowSum hidden_sum(hidden());
  AlignedVector<float> means(padded(std::max(weights.rows(), hidden())));
  for (size_t done = annealing; done < sweeps; ++done) {
    const MatrixView<const float> inputs = redraw(chains.rows(), 1, random.fork(done));
    up(chains.visible.view(), chains.inputs.view());
    for (size_t chain = 0; chain < kBlockChains; ++chain) {
      visible_means(inputs.row(chain), means.data());
      visible_sum.add(means.data(), share);
      kernels::unit_probabilities(chains.inputs.view()[chain], means.data());
      hidden_sum.add(means.data(), share);
    }
  }
  return joined(visible_sum, hidden_sum);
}

void Restricted::draw(size_t sweeps, Random random, MatrixView<float> rows) const {
  Matrix<float> inputs = padded_matrix(rows.rows, hidden());
  for (size_t done = 0; done < sweeps; ++done) {
    sweep({rows, inputs.view()}, annealed_beta(done, sweeps * 3 / 4), random.fork(done));
  }
}

}  // namespace spinet::boltzmann
