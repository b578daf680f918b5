#include "pipeline/bayes_estimator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/archive.h"
#include "core/errors.h"
#include "core/memory.h"
#include "core/text.h"
#include "data/column_lookup.h"
#include "models/bayes/choose.h"
#include "pipeline/supervised.h"
#include "spinet/model.h"
#include "stream/row_stream.h"
#include "stream/shared_notices.h"

namespace spinet {
namespace {

bayes::Input bayes_input(ColumnKind kind, const FrameColumn& column, size_t rows, std::string_view name) {
  using Of = bayes::Input::Kind;
  if (kind == ColumnKind::text) return {column.counts.view(), Of::words, 0, name};
  if (kind == ColumnKind::category)
    return {MatrixView<const std::int32_t>{column.codes.data(), rows, 1}, Of::codes, 0, name};
  return {MatrixView<const double>{column.numbers.data(), rows, 1},
          kind == ColumnKind::boolean ? Of::flags : Of::numbers, 0, name};
}

void add_block_input(const Block& block, std::vector<bayes::Input>& inputs) {
  std::visit(
      [&]<class View>(const View& view) {
        if constexpr (std::is_same_v<View, BitView>) {
          refuse("naive Bayes does not read packed bits; give them as bytes");
        } else if constexpr (!std::is_same_v<View, std::monostate>) {
          inputs.push_back({.values = view, .name = "values"});
        }
      },
      block.values);
}

std::vector<bayes::Input> training_inputs(const Schema& schema, const Frame& frame) {
  std::vector<bayes::Input> inputs;
  for (const InputSpec& spec : schema.inputs) {
    inputs.push_back(bayes_input(spec.kind, frame.columns[inputs.size()], frame.rows, spec.name));
    inputs.back().categories = spec.categories.size();
  }
  add_block_input(frame.block, inputs);
  return inputs;
}

Distribution distribution_named(std::string_view name) {
  try {
    return from_name<Distribution>(trim(name));
  } catch (const InputError& error) {
    refuse("--distribution: {}", error.what());
  }
}

/// A named column's wish comes before a bare one.
std::vector<std::optional<Distribution>> wished_distributions(std::span<const std::string> items, const Table& data,
                                                              bayes::Inputs inputs) {
  std::vector<std::optional<Distribution>> wished(inputs.size());
  for (const std::string_view item : items) {
    const size_t mark = item.rfind('=');
    const Distribution distribution = distribution_named(item.substr(mark + 1));
    if (mark == item.npos) {
      const auto can_take = [&](const bayes::Input& input) { return bayes::can_take(input.kind, distribution); };
      if (std::ranges::none_of(inputs, can_take)) refuse("--distribution: no column can be {}", name_of(distribution));
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (!wished[i] && can_take(inputs[i])) wished[i] = distribution;
      }
      continue;
    }
    const std::string& name = require_column(data, item.substr(0, mark), "--distribution").name;
    const auto input = std::ranges::find(inputs, name, &bayes::Input::name);
    if (input == inputs.end()) refuse("--distribution: column '{}' is not among the inputs", name);
    if (!bayes::can_take(input->kind, distribution)) {
      refuse(
          "--distribution: column '{}' cannot be {}. Categories are categorical; text is multinomial, complement or "
          "bernoulli",
          name, name_of(distribution));
    }
    wished[input - inputs.begin()] = distribution;
  }
  return wished;
}

/// Classes that are not named share what is left of 1, as their rows do.
std::vector<double> parse_priors(std::span<const std::string> items, const TargetSpec& target,
                                 std::span<const double> weights) {
  std::vector<double> priors(target.labels.size(), 1);
  if (items.size() == 1 && fold_case(items[0]) == "uniform") return priors;
  if (std::ranges::all_of(items, [](const std::string& item) { return parse_double(item).has_value(); })) {
    detail::parse(fmt::format("{}", fmt::join(items, ",")), priors);
    return priors;
  }
  const std::vector<std::optional<double>> named = values_by_class(target, items, "--priors", "uniform");
  double left = 1;
  double unnamed = 0;
  for (size_t k = 0; k < named.size(); ++k) {
    if (named[k]) {
      left -= *named[k];
    } else {
      unnamed += weights[k];
    }
  }
  if (unnamed > 0 && left <= 0) refuse("--priors leaves nothing of 1 for the classes that it does not name");
  for (size_t k = 0; k < named.size(); ++k)
    priors[k] = named[k].value_or(unnamed > 0 ? left * weights[k] / unnamed : 0);
  return priors;
}

/// The resumed model's sums, with room for the new classes.
bayes::Statistics resumed_statistics(const Pipeline& resumed, const bayes::Classifier& classifier,
                                     const TargetSpec& target) {
  std::vector<size_t> places;
  for (const std::string& label : resumed.target.labels)
    places.push_back(std::ranges::find(target.labels, label) - target.labels.begin());
  bayes::Statistics statistics = classifier.statistics();
  statistics.move_classes(places, target.labels.size());
  return statistics;
}

bayes::Estimation estimation_for(const BayesOptions& options, bayes::Estimation earlier, const TargetSpec& target,
                                 const bayes::Statistics& statistics) {
  std::vector<double>& priors = earlier.priors;
  if (!options.priors.empty()) {
    priors = parse_priors(options.priors, target, statistics.class_weights());
  } else if (!priors.empty() && priors.size() < target.labels.size()) {
    if (std::ranges::min(priors) < std::ranges::max(priors)) refuse("the data has new classes, so give --priors again");
    priors.resize(target.labels.size(), priors[0]);
  }
  return {options.smoothing.value_or(earlier.smoothing), options.variance_floor.value_or(earlier.variance_floor),
          priors};
}

/// Adds each column's distribution to its line of the summary.
void note_distributions(std::span<const bayes::Term> terms, Schema& schema) {
  std::vector<std::string> notes(schema.inputs.size() + 1);
  for (const bayes::Term& term : terms) {
    for (const bayes::Slice& slice : term.slices) {
      std::string& note = notes[slice.input];
      if (!note.ends_with(name_of(term.distribution))) note += fmt::format("; {}", name_of(term.distribution));
    }
  }
  auto note = notes.begin();
  for (ColumnSummary& line : schema.summary) {
    if (line.kind == summary_words::kLeftOut || note == notes.end()) continue;
    if (!line.detail.ends_with(*note)) line.detail += *note;
    ++note;
  }
}

/// About: the sums in all, those of a batch, and the tables made of them.
double model_bytes(bayes::Inputs inputs, size_t classes) {
  constexpr size_t kBytesPerCell = 32;
  size_t cells = 0;
  for (const bayes::Input& input : inputs) cells += std::max(input.cols(), input.categories);
  return static_cast<double>(kBytesPerCell * cells * classes);
}

/// A table and a stream of the same rows give the same sample, and so the same terms.
std::vector<bayes::Term> choose_terms(const TrainingInput& input, const TrainingData& training,
                                      const Pipeline& pipeline, const bayes::Batch& batch, const bayes::Wishes& wishes,
                                      const Run& run) {
  double weight = training.mean_weight.value_or(1) * static_cast<double>(pipeline.history.rows);
  if (input.stream == nullptr && !batch.weights.empty()) {
    weight = 0;
    for (const size_t row : batch.rows) weight += batch.weight(row);
  }
  return bayes::choose_terms(batch, pipeline.target.outputs(), wishes, weight, [&](size_t count) -> bayes::Sample {
    FairRows fair = input.stream == nullptr ? draw_fairly(input.table, batch.rows, count, run.seed)
                                            : input.stream->sample().fair.among(batch.rows, count);
    return {std::move(fair.rows), std::move(fair.copies)};
  });
}

/// Each rank sums up its own rows, and then all merge the sums in the same order.
void add_stream(const TrainingInput& input, const TrainingData& training, const Pipeline& pipeline,
                const TrainOptions& options, const Run& run, bayes::Statistics& statistics) {
  bayes::Statistics own({statistics.terms().begin(), statistics.terms().end()}, statistics.classes());
  const auto add_batch = [&](const Table& /*table*/, const LabelledFrame& data) {
    const std::vector<bayes::Input> inputs = training_inputs(pipeline.schema, data.frame);
    if (!data.targets.rows.empty()) own.add({inputs, data.targets.rows, data.targets.classes, data.targets.weights});
  };
  with_shared_notices(
      run, [&](const Run& noting) { for_each_labelled_batch(input, training, pipeline, options, noting, add_batch); });
  if (run.ranks == nullptr) return statistics.merge(std::move(own));
  for (const std::string& message : run.ranks->gather(pack(own))) {
    unpack(message, own);
    statistics.merge(own);
  }
}

}  // namespace

BayesEstimator::BayesEstimator(const Schema& schema, bayes::Classifier classifier)
    : classifier_(std::move(classifier)) {
  for (const InputSpec& input : schema.inputs) {
    names_.push_back(input.name);
    kinds_.push_back(input.kind);
  }
}

Pipeline BayesEstimator::train(const TrainingInput& input, const TrainOptions& options, const Run& run) {
  const BayesOptions& given = options.bayes;
  const Pipeline* resumed = options.resume == nullptr ? nullptr : &options.resume->pipeline();
  if (resumed != nullptr && (!given.distribution.empty() || given.bins || given.binarize)) {
    refuse("--resume keeps the model's distributions, so --distribution, --bins and --binarize cannot be given");
  }
  // A distribution for every column takes every column at its word: a count that happens to be constant, or 0 and 1.
  const bool literal =
      std::ranges::any_of(given.distribution, [](const std::string& item) { return item.find('=') == item.npos; });
  const SchemaRules rules{.keep_constant = literal, .numbers_stay_numbers = literal, .grows = true};
  TrainOptions unreported = options;
  unreported.on_columns = nullptr;
  Pipeline pipeline;
  const TrainingData training =
      prepare_training(input, unreported, rules, /*folds=*/1, /*validation_share=*/0, run, pipeline);
  if (pipeline.target.task != Task::classification) {
    refuse(
        "naive Bayes tells classes apart, but the task is regression; give --task classification, or try --model "
        "delta");
  }

  const std::vector<bayes::Input> inputs = training_inputs(pipeline.schema, training.rows.frame);
  const bayes::Batch batch{inputs, training.fitted, training.rows.targets.classes, training.rows.targets.weights};
  const size_t classes = pipeline.target.outputs();
  require_room_for_model(run, model_bytes(inputs, classes));
  const auto* earlier =
      resumed == nullptr ? nullptr : &static_cast<const BayesEstimator&>(*resumed->estimator).classifier();
  const bayes::Wishes wishes{wished_distributions(given.distribution, input.table, inputs), given.bins,
                             given.binarize.value_or(0)};
  bayes::Statistics statistics =
      earlier != nullptr ? resumed_statistics(*resumed, *earlier, pipeline.target)
                         : bayes::Statistics(choose_terms(input, training, pipeline, batch, wishes, run), classes);
  note_distributions(statistics.terms(), pipeline.schema);
  if (options.on_columns) options.on_columns(describe_columns(pipeline));

  if (input.stream == nullptr) {
    statistics.add(batch);
  } else {
    add_stream(input, training, pipeline, options, run, statistics);
  }
  if (resumed != nullptr) pipeline.history.rows += resumed->history.rows;
  bayes::Estimation estimation = estimation_for(given, earlier != nullptr ? earlier->estimation() : bayes::Estimation(),
                                                pipeline.target, statistics);
  pipeline.estimator = std::make_unique<BayesEstimator>(
      pipeline.schema, bayes::Classifier(std::move(statistics), std::move(estimation)));
  if (resumed == nullptr) compare_with_baseline(pipeline, training.rows, run);
  return pipeline;
}

std::unique_ptr<const Estimator> BayesEstimator::load(const Pipeline& pipeline, const State& state) {
  const Schema& schema = pipeline.schema;
  if (pipeline.target.task != Task::classification) refuse("naive Bayes needs classes");
  std::vector<size_t> cols;
  for (const InputSpec& input : schema.inputs)
    cols.push_back(input.kind == ColumnKind::text ? input.categories.size() : 1);
  if (schema.block_cols > 0) cols.push_back(schema.block_cols);
  bayes::Classifier classifier = bayes::Classifier::load(state, pipeline.target.outputs(), cols);
  for (const bayes::Term& term : classifier.statistics().terms()) {
    for (const bayes::Slice& slice : term.slices) {
      const bool is_text = slice.input < schema.inputs.size() && schema.inputs[slice.input].kind == ColumnKind::text;
      if (is_text && (term.slices.size() > 1 || slice.count != cols[slice.input]))
        refuse("the words of column '{:.60}' are not one term", schema.inputs[slice.input].name);
    }
  }
  return std::make_unique<BayesEstimator>(schema, std::move(classifier));
}

std::vector<bayes::Input> BayesEstimator::inputs_of(const Frame& frame) const {
  std::vector<bayes::Input> inputs;
  inputs.reserve(kinds_.size() + 1);
  for (size_t i = 0; i < kinds_.size(); ++i)
    inputs.push_back(bayes_input(kinds_[i], frame.columns[i], frame.rows, names_[i]));
  add_block_input(frame.block, inputs);
  return inputs;
}

void BayesEstimator::predict_rows(bayes::Inputs inputs, size_t first, MatrixView<float> out) const {
  constexpr size_t kRowsTogether = 192;
  std::vector<std::uint32_t> rows(std::min(kRowsTogether, out.rows));
  Matrix<float> probabilities = padded_matrix(rows.size(), out.cols);
  for (size_t done = 0; done < out.rows; done += rows.size()) {
    rows.resize(std::min(kRowsTogether, out.rows - done));
    std::iota(rows.begin(), rows.end(), static_cast<std::uint32_t>(first + done));
    classifier_.predict(inputs, rows, probabilities.view());
    for (size_t r = 0; r < rows.size(); ++r) std::copy_n(probabilities.row(r), out.cols, out.row(done + r));
  }
}

void BayesEstimator::predict(const Frame& frame, size_t first, size_t count, Predictions& out, size_t at) const {
  predict_rows(inputs_of(frame), first, {&out.probabilities[at * out.cols], count, out.cols});
}

void BayesEstimator::predict(MatrixView<const float> inputs, MatrixView<float> outputs) const {
  std::vector<bayes::Input> columns;
  columns.reserve(kinds_.size() + 1);
  for (size_t i = 0; i < kinds_.size(); ++i) {
    if (kinds_[i] == ColumnKind::category || kinds_[i] == ColumnKind::text) {
      refuse("this model reads categories or text, so give it a Table rather than a matrix");
    }
    columns.push_back({.values = inputs.slice_cols(i, 1), .name = names_[i]});
  }
  if (inputs.cols > kinds_.size())
    add_block_input({inputs.slice_cols(kinds_.size(), inputs.cols - kinds_.size())}, columns);
  predict_rows(columns, 0, outputs);
}

}  // namespace spinet
