#include "spinet/train.h"

#include <algorithm>

#include "core/errors.h"
#include "core/threads.h"
#include "core/watch.h"
#include "data/column_lookup.h"
#include "pipeline/checkpoint.h"
#include "train/options.h"

namespace spinet {
namespace {

const Kind& chosen_kind(const TrainOptions& options) {
  if (options.resume == nullptr) return find_kind(options.model.empty() ? "mlp" : options.model);
  const Kind& kind = *options.resume->pipeline().kind;
  if (!options.model.empty() && &find_kind(options.model) != &kind) {
    refuse("--model is {}, but the resumed model is {}", options.model, kind.name);
  }
  return kind;
}

void refuse_unused_options(const Kind& kind, TrainOptions options) {
  const auto require_use = [&](std::string_view name) {
    if (name == "model" || std::find(kind.options.begin(), kind.options.end(), name) != kind.options.end()) return;
    refuse("--model {} does not use --{}", kind.name, name);
  };
  for (const Option& option : options_of(options)) {
    if (option.given()) require_use(option.name);
  }
  if (options.validation != nullptr) require_use("validation");
}

void refuse_another_target(const Table& data, const ColumnOptions& asked, const TargetSpec& resumed) {
  if (resumed.task == Task::unsupervised || (asked.target.empty() && !asked.task)) return;
  ColumnOptions completed = asked;
  if (completed.target.empty()) completed.target = resumed.names;
  const ColumnLookup lookup(data);
  bool same = completed.task.value_or(resumed.task) == resumed.task && completed.target.size() == resumed.names.size();
  for (size_t i = 0; same && i < resumed.names.size(); ++i) {
    same = lookup.find(completed.target[i]) == lookup.find(resumed.names[i]);
  }
  if (!same) refuse("--resume keeps the model's target ({}) and task ({})", resumed.names[0], name_of(resumed.task));
}

}  // namespace

const Kind& checked_kind(const TrainOptions& options) {
  const Kind& kind = chosen_kind(options);
  refuse_unused_options(kind, options);
  check_ranges(options);
  return kind;
}

Model train(TrainingInput input, const TrainOptions& options, const Run& run) {
  Resumption resumption(options, run);
  TrainOptions& settled = resumption.options;
  const Kind& kind = checked_kind(settled);
  if (settled.resume != nullptr) refuse_another_target(input.table, settled.columns, settled.resume->pipeline().target);
  if (input.stream != nullptr && !settled.rows.empty()) refuse("a list of rows needs a table that is all in memory");
  if (input.stream == nullptr) resumption.run.ranks = nullptr;
  if (resumption.checkpoint) input.checkpoint = &*resumption.checkpoint;
  const auto fit = [&] { return kind.train(input, settled, resumption.run); };
  const bool has_best_so_far = std::ranges::count(kind.options, "epochs") > 0;
  const bool watches_itself = has_best_so_far || input.stream != nullptr;
  Pipeline pipeline = watches_itself ? with_threads(run.threads, fit) : watched(run, "training", fit);
  pipeline.kind = &kind;
  return Model(std::make_shared<Pipeline>(std::move(pipeline)));
}

Model train(const Table& data, const TrainOptions& options, const Run& run) {
  return train(TrainingInput{data}, options, run);
}

ReadOptions reading_for_training(const TrainOptions& options, ReadOptions reading) {
  reading.as_bits = checked_kind(options).reads_bits;  // a bad option shows before a long read, not after
  if (options.resume != nullptr) return read_options_for(options.resume->pipeline().schema, std::move(reading));
  const ColumnOptions& columns = options.columns;
  if (reading.as_bits) reading.keep_text.insert(reading.keep_text.end(), columns.ignore.begin(), columns.ignore.end());
  if (columns.task != Task::regression) reading.targets = columns.target;
  reading.keep_text.insert(reading.keep_text.end(), columns.categories.begin(), columns.categories.end());
  reading.keep_text.insert(reading.keep_text.end(), columns.text.begin(), columns.text.end());
  return reading;
}

ReadOptions reading_like(const Table& data, const TrainOptions& options, ReadOptions reading) {
  if (options.resume != nullptr) return reading_for_training(options, std::move(reading));
  ExpectedColumns& expected = reading.expected.emplace(ExpectedColumns{.layout = data.layout});
  const ColumnLookup lookup(data);
  for (const std::string& name : options.columns.target)
    expected.targets.push_back(data.columns[lookup.require(name, "--target")].name);
  for (const Column& column : data.columns) {
    const bool is_target = std::count(expected.targets.begin(), expected.targets.end(), column.name) > 0;
    if (!is_target && !column.is_numeric()) expected.text.push_back(column.name);
  }
  return reading_for_training(options, std::move(reading));
}

Table read_for_training(const std::filesystem::path& path, const TrainOptions& options, ReadOptions reading,
                        const Run& run) {
  return read_table(path, reading_for_training(Resumption(options, run).options, std::move(reading)), run);
}

Table read_like(const Table& data, const std::filesystem::path& path, const TrainOptions& options, ReadOptions reading,
                const Run& run) {
  return read_table(path, reading_like(data, Resumption(options, run).options, std::move(reading)), run);
}

}  // namespace spinet
