#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/errors.h"
#include "models/boltzmann/general.h"
#include "models/boltzmann/restricted.h"
#include "models/boltzmann/training.h"
#include "pipeline/boltzmann_estimator.h"
#include "pipeline/boltzmann_layout.h"
#include "train/options.h"

namespace spinet {
namespace {

using boltzmann::Samples;

/// Options that are not given stay as the resumed model had them, and its shape cannot change.
TrainOptions resumed_options(const TrainOptions& given) {
  TrainOptions options = given;
  Settings before = given.resume->settings();
  const BoltzmannOptions& asked = given.boltzmann;
  const auto differs = [&](const std::string& name, const std::string& value) { return before[name] != value; };
  if ((given.hidden && differs("hidden", fmt::to_string(boltzmann::hidden_units_asked(given)))) ||
      (asked.temperature && differs("temperature", fmt::to_string(*asked.temperature))) ||
      (asked.states && differs("states", std::string(name_of(*asked.states)))) || asked.visible ||
      !asked.edges.empty() || !asked.links.empty()) {
    refuse("--resume keeps the machine, so --hidden, --temperature, --states, --visible and --edges cannot change");
  }
  if (given.recipe) return options;
  // Rprop needs the whole gradient, and there may be more rows now.
  if (before["optimizer"] == "rprop" && before["batch-size"] == fmt::to_string(given.resume->history().rows))
    before.erase("batch-size");
  // What went with the earlier sampler or optimizer need not suit a new one.
  for (const char* name : {"sweeps", "chains"}) {
    if (asked.sampler) before.erase(name);
  }
  for (const char* name : {"optimizer", "momentum", "learning-rate"}) {
    if (given.optimizer || given.momentum) before.erase(name);
  }
  for (const Option& option : options_of(options)) {
    if (!option.given() && before.contains(option.name)) option.set(before[option.name]);
  }
  check_ranges(options);  // a file can hold anything
  return options;
}

/// Moves a random share of the rows out of `rows`.
Samples hold_out(Samples& rows, double share, std::uint64_t seed) {
  std::vector<std::uint32_t> order = boltzmann::all_rows(rows.rows());
  Random(seed, "validation").shuffle(std::span(order));
  const auto count = static_cast<size_t>(std::ceil(share * static_cast<double>(order.size())));
  if (count >= order.size())
    refuse("--validation-split {} leaves none of the {} rows to train on", share, order.size());
  Samples held = rows.select(RowList(order).first(count));
  rows = rows.select(RowList(order).subspan(count));
  return held;
}

template <bool kRestricted>
Pipeline train_machine(const Table& data, const TrainOptions& given, const Run& run) {
  const TrainOptions options = given.resume != nullptr ? resumed_options(given) : given;
  const BoltzmannEstimator* resumed = given.resume != nullptr ? &BoltzmannEstimator::of(*given.resume) : nullptr;
  const ColumnOptions columns = modelled_columns(data, options);
  if (data.rows() == 0) refuse("{} has no rows to learn from", data.source);
  Pipeline pipeline{.target = {.task = Task::unsupervised}};
  pipeline.schema = resumed != nullptr ? given.resume->pipeline().schema
                                       : infer_schema(data, boltzmann::all_rows(data.rows()), {}, columns,
                                                      {.keep_constant = true}, run);
  if (resumed != nullptr) pipeline.history = given.resume->history();
  if (!kRestricted && resumed == nullptr && options.boltzmann.links.empty() && options.boltzmann.edges.empty()) {
    boltzmann::check_all_linkable(pipeline.schema.inputs.size() +
                                  pipeline.schema.block_cols);  // before rows are spread
  }
  const Frame frame = spinet::bind(pipeline.schema, data, resumed != nullptr ? run : Run{});
  UnitCodec codec = resumed != nullptr
                        ? resumed->codec()
                        : UnitCodec::fit(pipeline.schema, data, frame, options.boltzmann.visible, kRestricted, run);
  if (options.on_columns) options.on_columns(describe_columns(pipeline));

  const auto encode = [&](const Table* table) -> std::optional<Samples> {
    if (table == nullptr) return std::nullopt;
    if (table->rows() == 0) refuse("{} has no rows", table->source);
    return codec.encode(spinet::bind(pipeline.schema, *table, run), 0, table->rows());
  };
  Samples rows = codec.encode(frame, 0, frame.rows);
  const double share = options.validation_split.value_or(0);
  const std::optional<Samples> validation = share > 0 ? hold_out(rows, share, run.seed) : encode(options.validation);
  const std::optional<Samples> test = encode(options.test);
  pipeline.history.rows = rows.rows();
  pipeline.history.validation_rows = validation ? validation->rows() : 0;

  const std::vector<double> log_jacobians = codec.log_jacobians();
  const boltzmann::Job job{codec.units(),
                           rows,
                           validation ? &*validation : nullptr,
                           test ? &*test : nullptr,
                           log_jacobians,
                           options,
                           resumed != nullptr ? &resumed->machine() : nullptr,
                           run,
                           pipeline.history};
  boltzmann::Trained trained =
      kRestricted ? boltzmann::train_restricted(job)
                  : boltzmann::train_general(job, named_links(codec, options, run), codec.natural_states());
  pipeline.target.features = trained.machine->hidden();
  pipeline.estimator =
      std::make_unique<BoltzmannEstimator>(std::move(codec), std::move(trained.machine), std::move(trained.settings));
  return pipeline;
}

template <class Machine>
std::unique_ptr<const Estimator> load_machine(const Pipeline& pipeline, const State& state) {
  UnitCodec codec = UnitCodec::load(pipeline.schema, state);
  auto machine = std::make_unique<Machine>(codec.units(), state);
  if (pipeline.target.task != Task::unsupervised || pipeline.target.features != machine->hidden()) {
    refuse("its outputs are not the machine's hidden units");
  }
  return std::make_unique<BoltzmannEstimator>(std::move(codec), std::move(machine), state.settings);
}

std::vector<std::string_view> machine_options(std::vector<std::string_view> own) {
  own.insert(own.end(),
             {"recipe", "hidden", "optimizer", "learning-rate", "schedule", "momentum", "batch-size", "epochs", "l2",
              "validation", "validation-split", "patience", "sampler", "sweeps", "chains", "visible", "centred"});
  return own;
}

}  // namespace

Kind boltzmann_kind() {
  return {"boltzmann", machine_options({"temperature", "states", "edges"}), train_in_memory<train_machine<false>>,
          load_machine<boltzmann::General>};
}

Kind rbm_kind() {
  return {"rbm", machine_options({}), train_in_memory<train_machine<true>>, load_machine<boltzmann::Restricted>};
}

}  // namespace spinet
