#include "spinet/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <thread>

#include "core/errors.h"
#include "core/stopwatch.h"
#include "core/threads.h"
#include "data/split.h"
#include "pipeline/pipeline.h"
#include "spinet/train.h"

namespace spinet {
namespace {

constexpr std::string_view kBaseline = "baseline";

/// One model on one fold.
struct FoldResult {
  double error = 0;
  double train_seconds = 0;
  double predict_seconds = 0;
  size_t bytes = 0;
  std::string refusal;
};

class CrossValidation {
 public:
  CrossValidation(const Table& data, const CompareOptions& options, const Run& run)
      : data_(data),
        options_(options),
        run_(run),
        target_(infer_target(data, options.columns)),
        truth_(spinet::bind(target_, data, options.columns.weight, run)) {
    const size_t folds = options.folds.value_or(5);
    if (folds < 2) refuse("--folds must be at least 2, not {}", folds);
    if (!truth_.weights.empty()) std::erase_if(truth_.rows, [&](size_t row) { return truth_.weights[row] == 0; });
    // Only to show the columns and their notices once: each fold decides again, from its own rows.
    const Pipeline whole{.schema = infer_schema(data, truth_.rows, target_.names, options.columns, {}, run),
                         .target = target_};
    if (options.on_columns) options.on_columns(describe_columns(whole));

    const size_t count = std::min(folds, truth_.rows.size());
    splits_ =
        make_splits(data, truth_, options.columns, options.columns.order_by.empty() ? count : 1, 1.0 / count, run.seed);
    std::erase_if(splits_, [](const Split& split) { return split.validation.empty(); });
    if (splits_.empty()) refuse("{} has too few rows or groups to hold any out", data.source);
  }

  Comparison run() const {
    const std::vector<const Kind*> kinds = contestants();
    const std::vector<FoldResult> results = run_folds(kinds);
    Comparison comparison{.task = target_.task, .rows = truth_.rows.size(), .folds = splits_.size()};
    std::vector<FoldResult> baseline;
    for (const Split& split : splits_) baseline.push_back({.error = baseline_error(split)});
    comparison.ranking.push_back(standing_of(kBaseline, baseline));
    for (size_t i = 0; i < kinds.size(); ++i) {
      const auto own = std::span(results).subspan(i * splits_.size(), splits_.size());
      const auto refused = std::ranges::find_if(own, [](const FoldResult& fold) { return !fold.refusal.empty(); });
      if (refused == own.end()) {
        comparison.ranking.push_back(standing_of(kinds[i]->name, own));
      } else if (i + 1 == kinds.size() && comparison.ranking.size() == 1) {
        throw InputError(refused->refusal);
      } else {
        run_.notice(fmt::format("Left out {}: {}", kinds[i]->name, refused->refusal));
      }
    }
    // Of equally good models the smaller wins: unlike a time, a size is the same in every run.
    std::ranges::stable_sort(comparison.ranking, {}, [](const Standing& s) { return std::pair(s.error, s.bytes); });
    const bool baseline_wins = comparison.ranking[0].model == kBaseline;
    if (baseline_wins)
      run_.notice("Warning: no model beats the baseline. The columns may say little about the target.");
    comparison.best = comparison.ranking[baseline_wins ? 1 : 0].model;
    if (options_.train_best) {
      Run last = run_;
      last.on_notice = nullptr;
      comparison.model = train(data_, options_for(find_kind(comparison.best)), last);
    }
    return comparison;
  }

 private:
  std::vector<const Kind*> contestants() const {
    std::vector<const Kind*> kinds;
    for (const std::string& name : options_.models) {
      if (const Kind* kind = &find_kind(name); std::ranges::find(kinds, kind) == kinds.end()) kinds.push_back(kind);
    }
    if (!kinds.empty()) return kinds;
    for (const Kind& kind : all_kinds()) {
      if (std::ranges::find(kind.tasks, target_.task) != kind.tasks.end()) kinds.push_back(&kind);
    }
    return kinds;
  }

  TrainOptions options_for(const Kind& kind) const {
    TrainOptions options{.columns = options_.columns, .model = std::string(kind.name)};
    if (std::ranges::find(kind.options, "effort") != kind.options.end()) {  // it validates on a split of its own
      options.effort = options_.effort;
    } else {
      if (!options.columns.split_by.empty()) options.columns.ignore.push_back(options.columns.split_by);
      options.columns.split_by = options.columns.order_by = "";
    }
    return options;
  }

  std::vector<FoldResult> run_folds(std::span<const Kind* const> kinds) const {
    std::vector<FoldResult> results(kinds.size() * splits_.size());
    std::atomic<size_t> next = 0;
    std::atomic<size_t> done = 0;
    const std::thread::id caller = std::this_thread::get_id();
    // Folds are handed out in order, so the slowest model, which is listed first, leaves no core idle at the end.
    parallel_for(std::min(thread_count(), results.size()), [&](size_t /*worker*/) {
      for (size_t i = next++; i < results.size() && !run_.stop_requested(); i = next++) {
        results[i] = run_fold(*kinds[i / splits_.size()], splits_[i % splits_.size()]);
        const size_t finished = ++done;
        if (!run_.on_progress || std::this_thread::get_id() != caller) continue;
        run_.on_progress(
            {static_cast<double>(finished) / results.size(), fmt::format("fit {}/{}", finished, results.size())});
      }
    });
    if (run_.stop_requested()) throw Error("interrupted before every fold was done");
    return results;
  }

  FoldResult run_fold(const Kind& kind, const Split& split) const {
    const Run quiet{.seed = run_.seed, .threads = 1, .stop = run_.stop};
    TrainOptions options = options_for(kind);
    options.rows = split.train;
    try {
      const Stopwatch training;
      const Model model = train(data_, options, quiet);
      const double train_seconds = training.seconds();
      const Stopwatch predicting;
      const Predictions answers = model.predict(data_, quiet);
      const double predict_seconds = predicting.seconds();
      const double error = error_on(split.validation, [&](size_t row, size_t output) {
        return answers.classes.empty() ? answers.values[row * answers.cols + output] : answers.classes[row];
      });
      return {error, train_seconds, predict_seconds, model.to_bytes().size()};
    } catch (const InputError& error) {
      return {.refusal = error.what()};
    }
  }

  double weight_of(size_t row) const { return truth_.weights.empty() ? 1 : truth_.weights[row]; }

  /// `answer(row, target)` is a class or a value.
  double error_on(RowList rows, FunctionRef<double(size_t, size_t)> answer) const {
    const bool classes = target_.task == Task::classification;
    double total = 0;
    double weight = 0;
    for (const size_t row : rows) {
      for (size_t t = 0; t < target_.names.size(); ++t) {
        const double miss = classes ? answer(row, t) != truth_.classes[row] : answer(row, t) - truth_.numbers(row, t);
        total += weight_of(row) * miss * miss;
        weight += weight_of(row);
      }
    }
    return classes ? total / weight : std::sqrt(total / weight);
  }

  double baseline_error(const Split& split) const {
    const bool classes = target_.task == Task::classification;
    std::vector<double> totals(target_.outputs());
    double weight = 0;
    for (const size_t row : split.train) {
      weight += weight_of(row);
      if (classes) totals[truth_.classes[row]] += weight_of(row);
      for (size_t t = 0; t < totals.size() && !classes; ++t) totals[t] += weight_of(row) * truth_.numbers(row, t);
    }
    const auto majority = static_cast<double>(std::ranges::max_element(totals) - totals.begin());
    return error_on(split.validation,
                    [&](size_t /*row*/, size_t t) { return classes ? majority : totals[t] / weight; });
  }

  Standing standing_of(std::string_view name, std::span<const FoldResult> folds) const {
    Standing standing{.model = std::string(name)};
    const auto count = static_cast<double>(folds.size());
    for (const FoldResult& fold : folds) {
      standing.errors.push_back(fold.error);
      standing.error += fold.error / count;
      standing.train_seconds += fold.train_seconds / count;
      standing.predict_seconds_per_row += fold.predict_seconds / count / static_cast<double>(data_.rows());
      standing.bytes += fold.bytes;
    }
    standing.bytes /= folds.size();
    for (const double error : standing.errors)
      standing.spread += std::pow(error - standing.error, 2) / std::max(1.0, count - 1);
    standing.spread = std::sqrt(standing.spread);
    return standing;
  }

  const Table& data_;
  const CompareOptions& options_;
  const Run& run_;
  TargetSpec target_;
  TargetValues truth_;
  std::vector<Split> splits_;
};

}  // namespace

std::vector<Option> options_of(CompareOptions& options) {
  return {option("folds", "N", options.folds, "Parts of the rows, each held out once (default 5)"),
          option("models", "KINDS", options.models, "The models to compare (default: all that fit the task)"),
          option("effort", options.effort, "How much time mlp spends on accuracy (default normal)")};
}

Comparison compare(const Table& data, const CompareOptions& options, const Run& run) {
  return with_threads(run.threads, [&] { return CrossValidation(data, options, run).run(); });
}

}  // namespace spinet
