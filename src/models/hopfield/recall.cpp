#include <fmt/format.h>

#include <algorithm>

#include "core/errors.h"
#include "core/limits.h"
#include "core/stopwatch.h"
#include "core/threads.h"
#include "models/hopfield/memory.h"

namespace spinet::hopfield {
namespace {

constexpr double kSure = 0.985;      // a label that is less probable is ambiguous
constexpr double kPlausible = 1e-4;  // a candidate that is less probable is listed only on request
constexpr size_t kListed = 5;

void check_options(const RecallOptions& o) {
  if (o.noise && !(*o.noise >= 0 && *o.noise <= 1)) {
    refuse("--noise is a probability from 0 to 1, such as 0.1 for 10%; not {}", *o.noise);
  }
  if (o.temperature && !(*o.temperature >= 0)) refuse("--temperature must be 0 or more, not {}", *o.temperature);
  if (o.sweeps && !o.temperature) refuse("--sweeps needs --temperature; --steps limits the updates that follow");
  check_repeats("sweeps", o.sweeps);
  if (o.candidates == 0U) refuse("--candidates must be at least 1");
}

Motion motion_of(const RecallOptions& options) {
  const double temperature = options.temperature.value_or(0);
  return {options.dynamics.value_or(Dynamics::async), temperature, temperature > 0 ? options.sweeps.value_or(20) : 0,
          options.steps.value_or(SIZE_MAX)};
}

void negate_known(Pattern& state, ConstBits known) {
  invert_bits(state.on, state.size);
  for (size_t w = 0; w < known.size(); ++w) state.on[w] &= known[w];
}

}  // namespace

void Memory::recall(const Patterns& probes, size_t count, const RecallOptions& options, const Run& run,
                    Receiver receive) const {
  check_options(options);
  constexpr size_t kBlock = 16;  // probes that share one pass over the patterns
  // Between two waves the results are handed over, and a stop is noticed.
  const size_t wave_blocks = std::clamp<size_t>((size_t{1} << 24) / (patterns_.size() * patterns_.words()), 4, 32);
  const size_t wave = kBlock * wave_blocks * thread_count();
  const auto row_of = [&](size_t probe) { return probe * probes.size() / count; };
  const Random noise(run.seed, "noise");
  const Stopwatch watch;
  std::vector<Recollection> results;
  for (size_t start = 0; start < count && !run.stop_requested(); start += wave) {
    results.assign(std::min(wave, count - start), {});
    parallel_blocks(results.size(), kBlock, [&](size_t first, size_t size) {
      for (size_t k = first; k < first + size; ++k) {
        Random random = noise.fork(start + k);
        results[k].probe = probes.copy(row_of(start + k));
        add_noise(results[k].probe, options.noise.value_or(0), random);
      }
      recall_block(std::span(results).subspan(first, size), start + first, options, run);
    });
    for (size_t k = 0; k < results.size(); ++k) receive(row_of(start + k), std::move(results[k]));
    if (const size_t done = start + results.size(); run.on_progress && done < count && watch.seconds() > 0.5) {
      run.on_progress(
          {static_cast<double>(done) / static_cast<double>(count), fmt::format("probe {}/{}", done, count)});
    }
  }
}

void Memory::recall_block(std::span<Recollection> results, size_t first, const RecallOptions& options,
                          const Run& run) const {
  const bool has_gaps = std::ranges::any_of(results, [](const Recollection& r) { return !r.probe.known.empty(); });
  Matrix<std::uint64_t> on(results.size(), patterns_.words());
  Matrix<std::uint64_t> known(has_gaps ? results.size() : 0, patterns_.words());
  for (size_t k = 0; k < results.size(); ++k) {
    std::ranges::copy(results[k].probe.on, on.row(k));
    if (!has_gaps) continue;
    std::ranges::fill(known.view()[k], ~std::uint64_t{0});
    std::ranges::copy(results[k].probe.known, known.row(k));
  }
  Matrix<std::uint32_t> distances(results.size(), patterns_.size());
  kernels::count_differences(on.view(), known.view(), patterns_.rows(), distances.view());
  const Random heat(run.seed, "heat");
  for (size_t k = 0; k < results.size(); ++k) {
    recall_one(results[k], distances.view()[k], options, heat.fork(first + k));
  }
}

void Memory::recall_one(Recollection& result, std::span<std::uint32_t> distances, const RecallOptions& options,
                        Random random) const {
  const Pattern& probe = result.probe;
  const auto known = static_cast<std::uint32_t>(probe.known.empty() ? probe.size : count_bits(probe.known));
  const size_t least = std::ranges::min(distances);
  const bool near = evidence_.beats_chance(least, known);
  const bool negative =
      !near && (net_ || dense_->is_decisive()) && evidence_.beats_chance(known - std::ranges::max(distances), known);
  if (negative) std::ranges::transform(distances, distances.begin(), [&](std::uint32_t d) { return known - d; });
  // Two at least, since an ambiguous result needs its rival.
  const size_t listed = options.candidates.value_or(kListed);
  result.candidates = evidence_.rank(distances, known, std::max<size_t>(listed, 2), options.candidates.has_value());
  const bool familiar = near && evidence_.is_copy_of(result.candidates[0].pattern, probe, distances, known);

  Pattern& state = result.state = {probe.size, probe.on};
  Rest rest;
  if (net_) {
    Fields fields = near ? fields_near(result.candidates[0].pattern, state.on) : net_->fields_of(state.on);
    if (!probe.known.empty()) net_->fill_unknown(probe.known, state.on, fields);
    rest = net_->settle(motion_of(options), random, state.on, fields);
  } else {
    // The dense energy has no basins around negatives, so a negative is repaired as its positive.
    if (negative) negate_known(state, probe.known);
    rest = dense_->settle(motion_of(options), random, probe.known, state.on, distances);
    if (negative) invert_bits(state.on, state.size);
  }
  result.energy = rest.energy;
  result.steps = rest.steps;
  result.outcome = Outcome::cycle;
  if (!rest.cycles) judge(result, familiar);

  std::vector<Candidate>& candidates = result.candidates;
  const size_t kept = result.outcome == Outcome::ambiguous ? 2 : 1;
  while (!options.candidates && candidates.size() > kept && candidates.back().probability < kPlausible) {
    candidates.pop_back();
  }
  if (candidates.size() > listed) candidates.resize(listed);
  for (Candidate& candidate : candidates) candidate.label = contents_.labels[candidate.pattern];
}

Fields Memory::fields_near(size_t pattern, ConstBits state) const {
  if (anchors_.empty()) return net_->fields_of(state);
  Anchor& anchor = anchors_[pattern];
  std::call_once(anchor.made, [&] { anchor.fields = net_->fields_of(patterns_[pattern]); });
  Fields fields = anchor.fields;
  net_->move_fields(patterns_[pattern], state, fields);
  return fields;
}

std::optional<size_t> Memory::find(ConstBits state) const {
  const size_t middle = state.size() / 2;  // pictures differ there sooner than at their top
  for (size_t k = 0; k < patterns_.size(); ++k) {
    if (patterns_[k][middle] == state[middle] && std::ranges::equal(patterns_[k], state)) return k;
  }
  return std::nullopt;
}

void Memory::judge(Recollection& result, bool familiar) const {
  const Candidate& best = result.candidates[0];
  const ConstBits state = result.state.on;
  const auto reached = std::ranges::equal(patterns_[best.pattern], state) ? best.pattern : find(state);
  if (!reached) {
    std::vector<std::uint64_t> negative = result.state.on;
    invert_bits(negative, result.state.size);
    result.outcome = find(negative) ? Outcome::inverted : Outcome::spurious;
    return;
  }
  const bool agrees = evidence_.same_label(*reached, best.pattern);
  result.outcome =
      !familiar ? Outcome::unknown : (agrees && best.probability >= kSure ? Outcome::stored : Outcome::ambiguous);
  if (result.outcome != Outcome::ambiguous) return;
  const size_t rival = agrees ? result.candidates[1].pattern : *reached;
  for_each_difference(patterns_[best.pattern], patterns_[rival], [&](size_t i) { result.deciding.push_back(i); });
}

}  // namespace spinet::hopfield
