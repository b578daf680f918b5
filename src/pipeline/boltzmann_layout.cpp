#include "pipeline/boltzmann_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/errors.h"
#include "data/column_lookup.h"
#include "formats/input_stream.h"
#include "formats/problem_lines.h"
#include "pipeline/boltzmann_estimator.h"

namespace spinet {
namespace {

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

}  // namespace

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

std::optional<std::vector<boltzmann::Link>> named_links(const UnitCodec& codec, const TrainOptions& options,
                                                        const Run& run) {
  const BoltzmannOptions& named = options.boltzmann;
  if (named.links.empty() && named.edges.empty()) return std::nullopt;
  LinkList list(codec, boltzmann::hidden_units_asked(options));
  for (const auto& [first, second] : named.links) list.add(first, second, "links");
  if (!named.edges.empty()) list.read(named.edges, run);
  return list.links();
}

}  // namespace spinet
