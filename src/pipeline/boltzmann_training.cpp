#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.h"
#include "data/column_lookup.h"
#include "formats/input_stream.h"
#include "formats/problem_lines.h"
#include "models/boltzmann/general.h"
#include "models/boltzmann/restricted.h"
#include "models/boltzmann/training.h"
#include "pipeline/boltzmann_estimator.h"

namespace spinet {
namespace {

using boltzmann::Samples;

/// Gathers links between named columns and hidden units. A column stands for all its units.
class LinkList {
 public:
  LinkList(const UnitCodec& codec, size_t hidden) : codec_(codec), lookup_(names(codec, hidden), "the machine") {}

  void add(std::string_view first, std::string_view second, std::string_view place) {
    const size_t a = lookup_.require(first, place);
    const size_t b = lookup_.require(second, place);
    if (a == b) refuse("{}: '{}' cannot be linked to itself; every unit has a bias", place, first);
    const UnitCode one = units_of(a);
    const UnitCode other = units_of(b);
    for (size_t i = one.first; i < one.first + one.units; ++i) {
      for (size_t j = other.first; j < other.first + other.units; ++j) links_.emplace(std::min(i, j), std::max(i, j));
    }
  }

  void read(const std::string& path, const Run& run) {
    InputStream input(path);
    const std::string text = input.read_all();
    ProblemLines lines(text, input.name());
    if (lines.width() == 2 && !lookup_.find(lines.fields()[0]) && !lookup_.find(lines.fields()[1])) {
      run.notice(fmt::format("{}: line {} names no unit, and is taken as a header", input.name(), lines.line()));
      lines.advance();
    }
    if (lines.at_end()) refuse("{} has no links; expected two names a line, such as 'smoker,h1'", input.name());
    for (; !lines.at_end(); lines.advance()) {
      if (lines.width() != 2)
        lines.refuse_line("expected the names of two units, got {} fields; weights are learnt, not given",
                          lines.width());
      add(lines.fields()[0], lines.fields()[1], fmt::format("{}, line {}", input.name(), lines.line()));
    }
  }

  std::vector<boltzmann::Link> links() const { return {links_.begin(), links_.end()}; }

 private:
  static std::vector<std::string> names(const UnitCodec& codec, size_t hidden) {
    std::vector<std::string> all;
    for (size_t source = 0; source < codec.codes().size(); ++source) all.push_back(codec.source_name(source));
    std::ranges::move(hidden_unit_names(codec, hidden), std::back_inserter(all));
    return all;
  }

  UnitCode units_of(size_t name) const {
    const size_t sources = codec_.codes().size();
    return name < sources ? codec_.codes()[name] : UnitCode{.first = codec_.units().size() + name - sources};
  }

  const UnitCodec& codec_;
  ColumnLookup lookup_;
  std::set<boltzmann::Link> links_;
};

boltzmann::Trained fit_general(const boltzmann::Job& job, const UnitCodec& codec) {
  const BoltzmannOptions& options = job.options.boltzmann;
  if (options.links.empty() && options.edges.empty())
    return boltzmann::train_general(job, std::nullopt, codec.natural_states());
  const std::vector<size_t> layers = job.options.hidden.value_or(std::vector<size_t>());
  LinkList list(codec, layers.empty() ? 0 : layers[0]);
  for (const auto& [first, second] : options.links) list.add(first, second, "links");
  if (!options.edges.empty()) list.read(options.edges, job.run);
  return boltzmann::train_general(job, list.links(), codec.natural_states());
}

/// Whether the numbers are a few whole ones that repeat, as ratings, counts and codes are.
bool are_few_whole_numbers(std::span<const double> numbers) {
  constexpr size_t kMostValues = 12;
  std::vector<double> values;
  for (const double number : numbers) {
    if (std::isnan(number) || std::ranges::find(values, number) != values.end()) continue;
    if (number != std::floor(number) || values.size() == kMostValues) return false;
    values.push_back(number);
  }
  return values.size() > 2 && 3 * values.size() <= numbers.size();
}

/// Such columns become categories, unless the options say otherwise: a Gaussian unit would draw 1.7 children.
void add_coded_categories(const Table& data, ColumnOptions& columns) {
  const auto has_white = [](const Column& column) { return std::ranges::count(column.numbers, 255) > 0; };
  if (data.columns.size() >= kLeastPixelColumns && std::ranges::any_of(data.columns, has_white)) return;
  const ColumnLookup lookup(data);
  std::set<std::optional<size_t>> named;
  for (const auto* names : {&columns.numbers, &columns.dates, &columns.text, &columns.ignore}) {
    for (const std::string& name : *names) named.insert(lookup.find(name));
  }
  for (size_t i = 0; i < data.columns.size(); ++i) {
    const Column& column = data.columns[i];
    if (!named.contains(i) && are_few_whole_numbers(column.numbers)) columns.categories.push_back(column.name);
  }
}

/// Every column is modelled, but for the labels that come with images.
ColumnOptions modelled_columns(const Table& data, const TrainOptions& options) {
  ColumnOptions columns = options.columns;
  if (!columns.target.empty() || columns.task) {
    refuse(
        "a Boltzmann machine models all columns alike, and has no --target or --task; --ignore leaves a column out, "
        "and spinet recall fills one in");
  }
  if (!columns.weight.empty() || !columns.split_by.empty() || !columns.order_by.empty()) {
    refuse("a Boltzmann machine does not use --weight, --split-by or --order-by");
  }
  const bool is_labelled = data.block.cols() > 0 && data.columns.size() == 1;
  if (is_labelled && columns.categories.empty() && columns.numbers.empty())
    columns.ignore.push_back(data.columns[0].name);
  if (!options.boltzmann.visible && options.resume == nullptr) add_coded_categories(data, columns);
  return columns;
}

/// Options that are not given stay as the resumed model had them, and its shape cannot change.
TrainOptions resumed_options(const TrainOptions& given) {
  TrainOptions options = given;
  Settings before = given.resume->settings();
  const BoltzmannOptions& asked = given.boltzmann;
  const auto differs = [&](const std::string& name, const std::string& value) { return before[name] != value; };
  if ((given.hidden && (given.hidden->size() > 1 ||
                        differs("hidden", given.hidden->empty() ? "0" : fmt::to_string(given.hidden->front())))) ||
      (asked.temperature && differs("temperature", fmt::to_string(*asked.temperature))) ||
      (asked.states && differs("states", std::string(name_of(*asked.states)))) || asked.visible ||
      !asked.edges.empty() || !asked.links.empty()) {
    refuse("--resume keeps the machine, so --hidden, --temperature, --states, --visible and --edges cannot change");
  }
  if (given.recipe) return options;
  for (const char* name : {"sweeps", "chains"}) {
    if (asked.sampler) before.erase(name);
  }
  for (const char* name : {"optimizer", "momentum", "learning-rate"}) {
    if (given.optimizer || given.momentum) before.erase(name);
  }
  for (const Option& option : options_of(options)) {
    if (!option.given() && before.contains(option.name)) option.set(before[option.name]);
  }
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
  boltzmann::Trained trained = kRestricted ? boltzmann::train_restricted(job) : fit_general(job, codec);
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
