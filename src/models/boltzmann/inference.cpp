#include "models/boltzmann/inference.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/threads.h"

namespace spinet::boltzmann {
namespace {

constexpr double kExactBudget = 2e10;     // for one sum over a whole machine
constexpr double kEstimateBudget = 2e10;  // for the last, longest round of importance sampling
constexpr double kRowExactBudget = 4e7;   // for one row
constexpr double kRowSampleBudget = 4e6;
constexpr size_t kRowsAtOnce = 96;

size_t affordable_sweeps(const Machine& machine, double budget, size_t chains) {
  return static_cast<size_t>(std::min(1e9, budget / (machine.sweep_cost() * static_cast<double>(chains))));
}

/// The logarithm of the runs' mean, with its standard error by the delta method.
Estimate importance_estimate(const Machine& machine, size_t blocks, size_t sweeps, Random random) {
  std::vector<double> runs(blocks * kBlockChains);
  parallel_for(blocks, [&](size_t block) {
    std::ranges::copy(machine.estimate_log_partition(sweeps, random.fork(block)), &runs[block * kBlockChains]);
  });
  const auto count = static_cast<double>(runs.size());
  const double log_sum = kernels::normalize(runs);
  const double squares = std::inner_product(runs.begin(), runs.end(), runs.begin(), 0.0);
  return {log_sum - std::log(count), std::sqrt(std::max(0.0, count * squares - 1) / (count - 1))};
}

/// The logarithm of the summed weights of all states that agree with a row.
Estimate row_log_weight(const Machine& machine, std::span<const float> row, Random random) {
  const Conditional rest = machine.given(row);
  const Machine& free = *rest.machine;
  if (free.exact_cost() <= kRowExactBudget) return {rest.log_weight + free.exact_log_partition()};
  const size_t sweeps = std::clamp<size_t>(affordable_sweeps(free, kRowSampleBudget, kBlockChains), 100, 1000);
  Estimate estimate = importance_estimate(free, 1, sweeps, random);
  estimate.value += rest.log_weight;
  return estimate;
}

/// Parts the rows into those that a formula serves, and the others.
std::pair<std::vector<std::uint32_t>, std::vector<std::uint32_t>> part_rows(const Machine& machine,
                                                                            const Samples& samples) {
  std::pair<std::vector<std::uint32_t>, std::vector<std::uint32_t>> parts;
  const bool closed = machine.has_closed_form();
  for (std::uint32_t row = 0; row < samples.rows(); ++row) {
    (closed && samples.has_gaps[row] == 0 ? parts.first : parts.second).push_back(row);
  }
  return parts;
}

}  // namespace

std::vector<size_t> draw_indices(std::span<double> probabilities, size_t count, Random& random) {
  std::partial_sum(probabilities.begin(), probabilities.end(), probabilities.begin());
  std::vector<size_t> indices(count);
  for (size_t& index : indices) {
    index = std::upper_bound(probabilities.begin(), probabilities.end() - 1, random.uniform()) - probabilities.begin();
  }
  return indices;
}

Estimate estimate_log_partition(const Machine& machine, double budget, Random random) {
  constexpr size_t kBlocks = 4;
  constexpr size_t kFirstSweeps = 1000;
  constexpr size_t kMostSweeps = 64'000;
  constexpr double kSmallError = 0.03;
  const size_t most = std::min(kMostSweeps, affordable_sweeps(machine, budget, kBlocks * kBlockChains));
  for (size_t sweeps = kFirstSweeps;; sweeps *= 4) {
    const Estimate estimate = importance_estimate(machine, kBlocks, sweeps, random.fork(sweeps));
    if (estimate.error <= kSmallError || 4 * sweeps > most) return estimate;
  }
}

Estimate log_partition(const Machine& machine, Random random) {
  if (machine.exact_cost() <= kExactBudget) return {machine.exact_log_partition()};
  return estimate_log_partition(machine, kEstimateBudget, random);
}

Likelihood log_likelihood(const Machine& machine, const Samples& samples, const Estimate& log_z, Random random) {
  Likelihood result{std::vector<double>(samples.rows()), log_z, log_z};
  const auto parts = part_rows(machine, samples);
  const RowList easy = parts.first;
  const RowList hard = parts.second;
  parallel_blocks(easy.size(), 8 * kRowsAtOnce, [&](size_t first, size_t count) {
    Matrix<float> rows = padded_matrix(std::min(count, kRowsAtOnce), machine.visible().size());
    std::array<double, kRowsAtOnce> weights{};
    for (size_t at = first; at < first + count; at += kRowsAtOnce) {
      const RowList chosen = easy.subspan(at, std::min(kRowsAtOnce, first + count - at));
      samples.fetch(chosen, rows.view());
      machine.log_weights(rows.view().slice_rows(0, chosen.size()), weights.data());
      for (size_t i = 0; i < chosen.size(); ++i) result.rows[chosen[i]] = weights[i];
    }
  });

  const std::vector<std::uint32_t> firsts = samples.first_equals(hard);
  std::vector<Estimate> weights(hard.empty() ? 0 : samples.rows());
  parallel_for(hard.size(), [&](size_t i) {
    if (firsts[i] != hard[i]) return;
    weights[hard[i]] = row_log_weight(machine, samples.fetch(hard[i]), random.fork(hard[i]));
  });
  const auto rows = static_cast<double>(samples.rows());
  std::vector<double> errors(weights.size());  // equal rows share one estimate, so their errors add up
  for (size_t i = 0; i < hard.size(); ++i) {
    const Estimate& weight = weights[firsts[i]];
    result.rows[hard[i]] = weight.value;
    errors[firsts[i]] += weight.error.value_or(0) / rows;
    if (weight.error && !result.mean.error) result.mean.error = 0;
  }
  if (result.mean.error) {
    result.mean.error =
        std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), std::pow(*result.mean.error, 2)));
  }
  for (double& value : result.rows) value -= log_z.value;
  result.mean.value = std::accumulate(result.rows.begin(), result.rows.end(), 0.0) / rows;
  return result;
}

double likelihood_cost(const Machine& machine, const Samples& samples) {
  constexpr size_t kTriedRows = 16;
  constexpr double kConditionCost = 2000;
  double cost = machine.exact_cost();
  if (std::isinf(cost)) return cost;
  const auto [easy, hard] = part_rows(machine, samples);
  cost += static_cast<double>(samples.rows()) * (machine.sweep_cost() / 2 + 50);
  std::vector<std::uint32_t> distinct = samples.first_equals(hard);
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const size_t stride = distinct.size() / kTriedRows + 1;
  for (size_t i = 0; i < distinct.size(); i += stride) {
    const double rest = machine.given(samples.fetch(distinct[i])).machine->exact_cost();
    cost +=
        static_cast<double>(stride) * (kConditionCost + 10 * machine.sweep_cost() + std::min(rest, kRowExactBudget));
  }
  return cost;
}

bool infer_means(const Machine& machine, std::span<float> row, std::span<float> hidden, Random random) {
  const Conditional rest = machine.given(row);
  const Machine& free = *rest.machine;
  const bool exact = free.exact_cost() <= kRowExactBudget;
  const size_t sweeps = std::clamp<size_t>(affordable_sweeps(free, kRowSampleBudget, kBlockChains), 50, 1000);
  const std::vector<double> means = exact ? free.exact_means() : free.estimate_means(sweeps, random);
  for (size_t i = 0; i < rest.unknown.size(); ++i) row[rest.unknown[i]] = static_cast<float>(means[i]);
  for (size_t j = 0; j < hidden.size(); ++j) hidden[j] = static_cast<float>(means[rest.unknown.size() + j]);
  return exact;
}

void hidden_features(const Machine& machine, const Samples& samples, MatrixView<float> out) {
  const auto [easy, hard] = part_rows(machine, samples);
  if (!easy.empty()) {
    Matrix<float> rows = padded_matrix(samples.rows(), machine.visible().size());
    samples.fetch(all_rows(samples.rows()), rows.view());
    machine.hidden_means(rows.view(), out);  // rows with gaps come out as NaN, and are done again below
  }
  const std::vector<std::uint32_t> firsts = samples.first_equals(hard);
  for (size_t i = 0; i < hard.size(); ++i) {
    if (firsts[i] != hard[i]) {
      std::ranges::copy(out[firsts[i]], out.row(hard[i]));
      continue;
    }
    std::vector<float> row = samples.fetch(hard[i]);
    infer_means(machine, row, out[hard[i]], Random(0, "features"));  // one stream, wherever the row stands
  }
}

Matrix<float> draw_rows(const Machine& machine, std::span<const float> clamped, size_t count,
                        std::optional<size_t> sweeps, Random random) {
  constexpr size_t kUsualSweeps = 2000;
  const Conditional rest = machine.given(clamped);
  const Machine& free = *rest.machine;
  Matrix<float> drawn = padded_matrix(count, rest.unknown.size());
  if (!sweeps && free.exact_cost() <= kExactBudget) {
    free.draw_exactly(random, drawn.view());
  } else {
    parallel_blocks(count, kBlockChains, [&](size_t first, size_t rows) {
      free.draw(sweeps.value_or(kUsualSweeps), random.fork(first), drawn.view().slice_rows(first, rows));
    });
  }
  Matrix<float> rows(count, clamped.size());
  for (size_t row = 0; row < count; ++row) {
    std::ranges::copy(clamped, rows.row(row));
    for (size_t i = 0; i < rest.unknown.size(); ++i) rows(row, rest.unknown[i]) = drawn(row, i);
  }
  return rows;
}

}  // namespace spinet::boltzmann
