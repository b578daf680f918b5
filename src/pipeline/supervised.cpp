#include "pipeline/supervised.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/errors.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "data/extend.h"
#include "data/input_binder.h"
#include "data/levels.h"
#include "data/moments.h"
#include "pipeline/stream_totals.h"
#include "spinet/model.h"
#include "stream/row_stream.h"
#include "train/metrics.h"

namespace spinet {
namespace {

std::vector<double> class_totals(const TargetValues& targets, size_t classes) {
  std::vector<double> totals(classes);
  for (const size_t row : targets.classes.empty() ? RowList() : RowList(targets.rows)) {
    if (targets.classes[row] >= 0) totals[targets.classes[row]] += targets.weights.empty() ? 1 : targets.weights[row];
  }
  return totals;
}

std::vector<double> class_factors(const TargetSpec& target, std::span<const std::string> items,
                                  std::span<const double> totals) {
  if (target.task != Task::classification) refuse("--class-weight needs classes, but the task is regression");
  std::vector<double> factors(target.labels.size(), 1);
  if (items.size() == 1 && fold_case(items[0]) == "balanced") {
    const double mean = std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(totals.size());
    for (size_t c = 0; c < factors.size(); ++c) factors[c] = totals[c] > 0 ? mean / totals[c] : 1;
    return factors;
  }
  const std::vector<std::optional<double>> named = values_by_class(target, items, "--class-weight", "balanced");
  for (size_t c = 0; c < factors.size(); ++c) factors[c] = named[c].value_or(1);
  return factors;
}

void keep_only(RowList wanted, std::vector<std::uint32_t>& rows) {
  if (!std::ranges::is_sorted(wanted)) refuse("the rows to train on must be in ascending order");
  std::vector<std::uint32_t> kept;
  std::ranges::set_intersection(rows, wanted, std::back_inserter(kept));
  rows = std::move(kept);
}

void refuse_new_classes(const Table& data, const TargetValues& targets, bool is_resumed) {
  for (const size_t row : targets.classes.empty() ? RowList() : RowList(targets.rows)) {
    if (targets.classes[row] >= 0) continue;
    if (!is_resumed) refuse("{}: this row's class is not among --classes", data.locate(row));
    refuse("{}: the resumed model has no output for this row's class; train a new model on all the data",
           data.locate(row));
  }
}

void weigh_rows(std::span<const double> factors, TargetValues& targets) {
  apply_class_factors(factors, targets);
  if (!targets.weights.empty()) std::erase_if(targets.rows, [&](size_t row) { return targets.weights[row] == 0; });
}

TargetSpec choose_target(const TrainingInput& input, const TrainOptions& options, bool grows) {
  const bool has_labels = input.stream != nullptr && !input.stream->labels().columns.empty();
  const Table& labels = has_labels ? input.stream->labels() : input.table;
  if (options.resume != nullptr) {
    const TargetSpec& resumed = options.resume->pipeline().target;
    return grows ? extend_target(resumed, labels) : resumed;
  }
  ColumnOptions columns = options.columns;
  if (has_labels) columns.target = {labels.columns[0].name};
  return infer_target(labels, columns);
}

void split_rows(const TrainingInput& input, const TrainOptions& options, size_t folds, const Run& run,
                TrainingData& result) {
  const ColumnOptions& columns = options.columns;
  const double share = result.validation_share;
  if (share == 0 && !(columns.split_by.empty() && columns.order_by.empty())) {
    refuse("--split-by and --order-by shape a validation split, and there is none; add --validation-split 0.1");
  }
  // Past this many, the held-out parts would overlap; the further nets then share the folds.
  const size_t distinct = share > 0 ? std::clamp<size_t>(1 / share, 1, folds) : 1;
  result.held_out_parts = columns.order_by.empty() ? distinct : 1;
  result.splits = share > 0 && input.stream == nullptr
                      ? make_splits(input.table, result.rows.targets, columns, distinct, share, run.seed)
                      : std::vector<Split>(distinct, {result.rows.targets.rows});
  while (result.splits.size() < folds) result.splits.push_back(result.splits[result.splits.size() % distinct]);
  const std::vector<std::uint32_t>& other = result.splits[std::min<size_t>(1, distinct - 1)].train;
  std::ranges::set_union(result.splits[0].train, other, std::back_inserter(result.fitted));
}

/// The rows of a stream that train, and their mean weight.
std::pair<size_t, double> weigh_stream(const StreamTotals& totals, std::span<const double> factors) {
  double rows = 0;
  double weight = 0;
  for (size_t c = 0; c < totals.rows.size(); ++c) {
    const double factor = factors.empty() ? 1 : factors[c];
    rows += factor > 0 ? totals.rows[c] : 0;
    weight += factor * totals.weights[c];
  }
  return {static_cast<size_t>(rows), weight / rows};
}

std::vector<ValueMoments> moments_of_inputs(const Schema& schema, const Table& sample, const StreamTotals& totals) {
  const ColumnLookup lookup(sample);
  std::vector<ValueMoments> moments;
  moments.reserve(schema.inputs.size());
  for (const InputSpec& input : schema.inputs)
    moments.push_back(totals.surveys[lookup.find_name(input.name).value()].moments);
  return moments;
}

/// The mean squared error of the model on some runs of rows from all over the table, and that of a constant answer.
std::pair<double, double> sample_errors(const Pipeline& pipeline, const LabelledFrame& data) {
  constexpr size_t kRuns = 64;
  constexpr size_t kRunRows = 16;
  const RowList rows = data.targets.rows;
  const bool classes = pipeline.target.task == Task::classification;
  Predictions answers = blank_predictions(pipeline.target, kRunRows);
  std::vector<ValueMoments> truths(answers.cols);
  std::vector<double> errors(answers.cols);
  double count = 0;
  for (size_t next = 0; next < rows.size(); next += std::max(kRunRows, rows.size() / kRuns)) {
    const size_t first = rows[next];
    const size_t length = std::min(kRunRows, data.frame.rows - first);
    pipeline.estimator->predict(data.frame, first, length, answers, 0);
    for (size_t i = next; i < rows.size() && rows[i] < first + length; ++i, ++count) {
      const size_t at = (rows[i] - first) * answers.cols;
      for (size_t c = 0; c < answers.cols; ++c) {
        const double truth =
            classes ? data.targets.classes[rows[i]] == static_cast<int>(c) : data.targets.numbers(rows[i], c);
        truths[c].add(truth);
        errors[c] += std::pow((classes ? answers.probabilities[at + c] : answers.values[at + c]) - truth, 2);
      }
    }
  }
  double spread = 0;
  for (const ValueMoments& truth : truths) spread += truth.variance();
  return {std::accumulate(errors.begin(), errors.end(), 0.0) / count, spread};
}

}  // namespace

std::vector<std::optional<double>> values_by_class(const TargetSpec& target, std::span<const std::string> items,
                                                   std::string_view flag, std::string_view keyword) {
  std::vector<std::optional<double>> values(target.labels.size());
  const ValueIndex labels(target.labels, {});
  for (const std::string_view item : items) {
    const size_t mark = item.find_last_of("=:");
    const auto value = mark == std::string_view::npos ? std::nullopt : parse_double(trim(item.substr(mark + 1)));
    if (!value || !(*value >= 0 && *value < 1e30)) {
      refuse("{}: expected {}, or LABEL=WEIGHT with a weight of 0 or more, got '{}'", flag, keyword, item);
    }
    const auto label = labels.find(item.substr(0, mark));
    if (!label) {
      refuse("{}: no class is called '{}'; the classes are {}", flag, item.substr(0, mark),
             fmt::join(target.labels, ", "));
    }
    values[*label] = value;
  }
  return values;
}

TrainingData prepare_training(const TrainingInput& input, const TrainOptions& options, SchemaRules rules, size_t folds,
                              double validation_share, const Run& run, Pipeline& pipeline) {
  const Table& data = input.table;
  const Pipeline* resumed = options.resume == nullptr ? nullptr : &options.resume->pipeline();
  const bool is_whole = input.stream == nullptr;
  const TargetSpec& target = pipeline.target = choose_target(input, options, rules.grows);
  TrainingData result;
  TargetValues& targets = result.rows.targets =
      spinet::bind(target, data, options.columns.weight, is_whole ? run : Run{});
  if (!options.rows.empty()) keep_only(options.rows, targets.rows);
  refuse_new_classes(data, targets, resumed != nullptr);
  StreamTotals totals;
  if (!is_whole) {
    const Schema draft = resumed == nullptr ? infer_schema(data, targets.rows, target.names, options.columns, rules, {})
                                            : (rules.grows ? resumed->schema : Schema());
    totals = total_stream(*input.stream, target, draft, options, run);
    rules.surveys = totals.surveys;
  }
  if (!options.class_weight.empty()) {
    result.class_factors = class_factors(target, options.class_weight,
                                         is_whole ? class_totals(targets, target.labels.size()) : totals.weights);
  }
  weigh_rows(result.class_factors, targets);
  if (targets.rows.empty()) refuse("{}: no row has both a target and a weight above 0", data.source);
  result.validation_share = options.validation_split.value_or(options.validation != nullptr ? 0 : validation_share);
  split_rows(input, options, folds, run, result);

  WordCounts words;
  if (resumed == nullptr) {
    pipeline.schema =
        infer_schema(data, result.fitted, target.names, options.columns, rules, run, is_whole ? &words : nullptr);
  } else {
    pipeline.schema = rules.grows ? extend_schema(resumed->schema, data, result.fitted, options.columns, rules.surveys)
                                  : resumed->schema;
    pipeline.history = resumed->history;
  }
  if (options.on_columns) options.on_columns(describe_columns(pipeline));
  result.rows.frame =
      spinet::bind(pipeline.schema, data, resumed != nullptr && is_whole ? run : Run{}, std::move(words));

  History& history = pipeline.history;
  history.rows = result.fitted.size();
  if (!is_whole) {
    std::tie(history.rows, result.mean_weight) = weigh_stream(totals, result.class_factors);
    if (resumed == nullptr) result.input_moments = moments_of_inputs(pipeline.schema, data, totals);
    result.target_moments = std::move(totals.targets);
  }
  history.validation_rows = 0;
  for (size_t i = 0; i < result.held_out_parts; ++i) history.validation_rows += result.splits[i].validation.size();
  return result;
}

TargetValues training_targets(TargetBinder& binder, const Table& part, const TrainOptions& options,
                              std::span<const double> factors) {
  TargetValues targets = binder.bind(part);
  refuse_new_classes(part, targets, options.resume != nullptr);
  weigh_rows(factors, targets);
  return targets;
}

void for_each_labelled_batch(const TrainingInput& input, const TrainingData& training, const Pipeline& pipeline,
                             const TrainOptions& options, const Run& run,
                             FunctionRef<void(const Table&, const LabelledFrame&)> visit) {
  InputBinder inputs(pipeline.schema);
  TargetBinder targets(pipeline.target, options.columns.weight);
  input.stream->for_each_batch("encoding", run, [&](const Table& batch) {
    visit(batch, {inputs.bind(batch), training_targets(targets, batch, options, training.class_factors)});
  });
  inputs.finish(run);  // names values that the sample lacked
}

LabelledFrame bind_labelled(const Pipeline& pipeline, const Table& table, const Run& run) {
  LabelledFrame result{spinet::bind(pipeline.schema, table, run), spinet::bind(pipeline.target, table, "", run)};
  if (result.targets.rows.empty()) refuse("{}: no row has a target to compare with", table.source);
  return result;
}

void apply_class_factors(std::span<const double> factors, TargetValues& targets) {
  if (factors.empty()) return;
  targets.weights.resize(targets.classes.size(), 1);
  for (const size_t row : targets.rows) {
    if (targets.classes[row] >= 0) targets.weights[row] *= static_cast<float>(factors[targets.classes[row]]);
  }
}

void compare_with_baseline(const Pipeline& pipeline, const LabelledFrame& data, const Run& run) {
  const History& history = pipeline.history;
  if (!run.on_notice || history.interrupted) return;
  auto [error, baseline] = sample_errors(pipeline, data);
  const bool classes = pipeline.target.task == Task::classification;
  if (history.kept_epoch > 0 && data.targets.weights.empty()) {  // held-out rows tell more than trained ones
    const Figures& held_out = history.epochs[history.kept_epoch - 1].validation;
    if (held_out.contains("brier")) error = std::max(error, held_out.at("brier"));
    if (held_out.contains("rmse")) {
      error = std::max(error, std::pow(held_out.at("rmse"), 2) * static_cast<double>(pipeline.target.outputs()));
    }
  }
  // The best of many epochs gains a few rows' worth of squared error by luck alone.
  const size_t judged = history.validation_rows > 0 ? history.validation_rows : history.rows;
  const double luck = std::min(0.25, 0.01 + 10 / static_cast<double>(judged));
  if (error < (1 - luck) * baseline) return;
  run.notice(
      fmt::format("Warning: this model's {} no better than always answering with the {}. The columns may say little "
                  "about the target, or it may need more rows, other options or another --model.",
                  classes ? "probabilities are" : "values are", classes ? "majority class" : "mean"));
}

}  // namespace spinet
