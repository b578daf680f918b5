#include "pipeline/hopfield_estimator.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "core/errors.h"
#include "core/threads.h"
#include "data/column_lookup.h"
#include "data/levels.h"
#include "models/hopfield/memory.h"
#include "pipeline/pattern_table.h"

namespace spinet {
namespace {

using hopfield::Memory;
using hopfield::Patterns;

std::vector<NoiseTrial> run_trials(const Memory& memory, const Schema& schema, const Table* table,
                                   RecallOptions options, const Run& run) {
  Patterns clean = memory.patterns();
  std::vector<std::string> labels = memory.contents().labels;
  if (table != nullptr) {
    clean = bind_patterns(schema, *table, run);
    require_whole(clean, schema, *table, "measured");
    labels = schema.targets.empty() ? std::vector<std::string>() : bind_pattern_labels(schema, *table);
  }
  if (clean.size() == 0) refuse("{} has no patterns to measure", table->source);
  constexpr size_t kEnoughProbes = 2000;  // to give a share to about a point
  constexpr size_t kFewestProbes = 100;
  constexpr size_t kMostWork = 2'000'000'000;  // a large memory makes do with fewer probes
  const size_t pixels = clean.pixels();
  const size_t work =
      memory.storage().rule == StorageRule::dense ? memory.patterns().size() * clean.words() : pixels * pixels;
  const size_t wanted = std::clamp<size_t>(kMostWork / work, kFewestProbes, kEnoughProbes);
  const size_t count = table == nullptr && clean.size() > wanted ? wanted : round_up(wanted, clean.size());
  std::vector<NoiseTrial> trials;
  for (const double noise : options.noise ? std::vector{*options.noise} : std::vector{0.0, 0.05, 0.1, 0.2, 0.3, 0.4}) {
    options.noise = noise;
    const bool is_random = noise > 0 || options.temperature;
    trials.push_back(memory.try_noise(clean, labels, is_random ? count : std::min(count, clean.size()), options, run));
  }
  return trials;
}

class HopfieldEstimator final : public Estimator {
 public:
  explicit HopfieldEstimator(std::unique_ptr<const Memory> memory) : memory_(std::move(memory)) {}

  const Memory& memory() const { return *memory_; }

  void predict(const Frame& /*frame*/, size_t /*first*/, size_t /*count*/, Predictions& /*out*/,
               size_t /*at*/) const override {
    refuse_predicting();
  }
  void predict(MatrixView<const float> /*inputs*/, MatrixView<float> /*outputs*/) const override {
    refuse_predicting();
  }
  State state() const override { return memory_->state(); }

  // Patterns are read as bits, each file whole.
  Evaluation evaluate(const Pipeline& pipeline, Batches batches, size_t /*memory*/, const Run& run) const override {
    Evaluation result;
    batches([&](const Table& table) {
      if (result.rows > 0) refuse("a Hopfield memory is measured on one file or folder at a time");
      result = measure(pipeline, table, run);
    });
    return result;
  }

 private:
  Evaluation measure(const Pipeline& pipeline, const Table& table, const Run& run) const {
    const std::vector<NoiseTrial> trials = run_trials(*memory_, pipeline.schema, &table, {}, run);
    Listing listing{"recall_against_noise", {"noise", "probes", "recall", "nearest", "accuracy", "wrong_stored"}};
    for (const std::string_view name : names_of(Outcome{})) listing.header.emplace_back(name);
    for (const NoiseTrial& t : trials) {
      std::vector<double> values{t.noise,       static_cast<double>(t.probes), t.recall, t.nearest, t.accuracy,
                                 t.wrong_stored};
      values.insert(values.end(), t.outcomes.begin(), t.outcomes.end());
      for (double& value : values) value = std::round(value * 1e4) / 1e4;
      listing.rows.emplace_back(values.begin(), values.end());
    }
    return {.rows = table.rows(), .figures = {{"accuracy", trials[0].accuracy}}, .listings = {listing}};
  }

  [[noreturn]] static void refuse_predicting() { refuse("a Hopfield memory does not predict; use recall"); }

  std::unique_ptr<const Memory> memory_;
};

const Memory& memory_of(const Model& model) {
  const auto* estimator = dynamic_cast<const HopfieldEstimator*>(model.pipeline().estimator.get());
  if (estimator == nullptr) refuse("expected a hopfield model, got {}", model.kind());
  return estimator->memory();
}

/// The earlier patterns, then each added one that is new, or has a new label. `labels` grows to match.
Patterns join_patterns(const Patterns& earlier, const Patterns& added, std::vector<std::string> added_labels,
                       std::vector<std::string>& labels, const Run& run) {
  added_labels.resize(added.size());
  std::vector<ConstBits> rows;
  // By their bytes, alone and with their label: a pattern without a label repeats any that has its pixels.
  std::unordered_multimap<std::string_view, size_t> seen;
  const auto bytes = [](ConstBits bits) {
    return std::string_view(reinterpret_cast<const char*>(bits.data()), bits.size_bytes());
  };
  const auto keep = [&](ConstBits bits) {
    seen.emplace(bytes(bits), rows.size());
    rows.push_back(bits);
  };
  for (size_t k = 0; k < earlier.size(); ++k) keep(earlier[k]);
  for (size_t k = 0; k < added.size(); ++k) {
    std::string& label = added_labels[k];
    const auto [first, last] = seen.equal_range(bytes(added[k]));
    if (std::any_of(first, last, [&](const auto& twin) { return label.empty() || labels[twin.second] == label; }))
      continue;
    keep(added[k]);
    labels.push_back(label.empty() ? fmt::to_string(rows.size()) : std::move(label));
  }
  const size_t repeats = earlier.size() + added.size() - rows.size();
  if (repeats > 0) run.notice(fmt::format("passed over {} that the memory already holds", counted(repeats, "pattern")));
  if (earlier.size() + repeats == 0 && added.owner != nullptr && added.bits.known == nullptr) return added;
  Matrix<std::uint64_t> joined(rows.size(), added.words());
  for (size_t k = 0; k < rows.size(); ++k) std::ranges::copy(rows[k], joined.row(k));
  return hopfield::own_patterns(std::move(joined), added.pixels());
}

void refuse_unused_columns(ColumnOptions options) {
  for (const Option& option : options_of(options)) {
    if (option.given() && option.name != "target" && option.name != "ignore") {
      refuse("--model hopfield does not use --{}", option.name);
    }
  }
}

Pipeline train_hopfield(const Table& data, const TrainOptions& options, const Run& run) {
  refuse_unused_columns(options.columns);
  const Memory* earlier = options.resume != nullptr ? &memory_of(*options.resume) : nullptr;
  const auto storage = hopfield::Storage::choose(options, earlier != nullptr ? &earlier->storage() : nullptr);
  if (data.rows() == 0) refuse("{} has no patterns to store", data.source);
  Pipeline pipeline{.target = {.task = Task::unsupervised}};
  Schema& schema = pipeline.schema;
  schema = earlier != nullptr ? options.resume->pipeline().schema : infer_pattern_schema(data, options.columns, run);
  if (earlier != nullptr && !options.columns.target.empty())
    schema.targets = {data.column(options.columns.target[0]).name};
  storage.check_size(schema.block_cols + schema.inputs.size());
  if (options.on_columns) options.on_columns(schema.summary);

  const Patterns added = bind_patterns(schema, data, run);
  require_whole(added, schema, data, "stored");
  MemoryContents contents;
  if (earlier != nullptr) {
    contents = earlier->contents();
  } else {
    contents.width = schema.block_shape.size() > 1 ? schema.block_shape.back() : hopfield::likely_width(added);
    contents.height = added.pixels() / contents.width;
    contents.off_value = added.bits.is_signed ? -1 : 0;
    contents.on_is_black = data.layout.format == FileFormat::pbm;
  }
  // Every rule starts again from all the patterns, so storing in two parts gives what storing at once does.
  Patterns patterns = join_patterns(earlier != nullptr ? earlier->patterns() : Patterns{}, added,
                                    bind_pattern_labels(schema, data), contents.labels, run);
  pipeline.history.rows = patterns.size();
  std::optional<hopfield::Net> net;
  if (storage.rule != StorageRule::dense) net = hopfield::learn_weights(patterns, storage, run, pipeline.history);
  pipeline.estimator = std::make_unique<HopfieldEstimator>(
      std::make_unique<Memory>(std::move(patterns), std::move(contents), storage, std::move(net)));
  return pipeline;
}

std::unique_ptr<const Estimator> load_hopfield(const Pipeline& pipeline, const State& state) {
  const Schema& schema = pipeline.schema;
  const auto is_pixel = [](const InputSpec& input) { return input.kind == ColumnKind::number; };
  if (!std::ranges::all_of(schema.inputs, is_pixel) || (schema.block_cols > 0 && !schema.inputs.empty())) {
    refuse("its columns are not those of a Hopfield memory");
  }
  if (pipeline.target.task != Task::unsupervised || pipeline.target.features > 0)
    refuse("it gives outputs, and a Hopfield memory has none");
  return std::make_unique<HopfieldEstimator>(Memory::load(state, schema.block_cols + schema.inputs.size()));
}

}  // namespace

Kind hopfield_kind() {
  return {.name = "hopfield",
          .options = {"rule", "sharpness", "degree", "dreams", "epochs", "learning-rate"},
          .train = train_in_memory<train_hopfield>,
          .load = load_hopfield,
          .reads_bits = true};
}

void recall_each(const Model& model, const Table& probes, const RecallOptions& options, const Run& run,
                 const std::function<void(Recollection&&)>& receive) {
  const Memory& memory = memory_of(model);
  run_with_threads(run.threads, [&] {
    const Patterns patterns = bind_patterns(model.pipeline().schema, probes, run);
    memory.recall(patterns, patterns.size(), options, run,
                  [&](size_t /*row*/, Recollection&& result) { receive(std::move(result)); });
  });
}

std::vector<Recollection> recall(const Model& model, const Table& probes, const RecallOptions& options,
                                 const Run& run) {
  std::vector<Recollection> results;
  results.reserve(probes.rows());
  recall_each(model, probes, options, run, [&](Recollection&& result) { results.push_back(std::move(result)); });
  return results;
}

bool on_is_black(const Model& model, FileFormat probes) { return on_is_black(model.pipeline().schema, probes); }

const MemoryContents& memory_contents(const Model& model) { return memory_of(model).contents(); }

Pattern stored_pattern(const Model& model, size_t index) {
  const Patterns& patterns = memory_of(model).patterns();
  if (index >= patterns.size())
    refuse("the memory holds {}, so none has the index {}", counted(patterns.size(), "pattern"), index);
  return patterns.copy(index);
}

MemoryReview review_memory(const Model& model, const Run& run) {
  return with_threads(run.threads, [&] { return memory_of(model).review(run); });
}

std::vector<NoiseTrial> recall_against_noise(const Model& model, const Table* clean, const RecallOptions& options,
                                             const Run& run) {
  return with_threads(run.threads,
                      [&] { return run_trials(memory_of(model), model.pipeline().schema, clean, options, run); });
}

}  // namespace spinet
