#include "spin/anneal_options.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/errors.h"
#include "core/limits.h"
#include "core/text.h"

namespace spinet {
namespace {

constexpr std::size_t kMostKeptValues = 2'000'000'000;

std::int8_t checked_value(std::optional<double> value, std::string_view spelling, const Problem& problem) {
  if (value != 1 && value != problem.low_value()) {
    refuse("the variables of this {} problem are {} or 1, not '{}'", name_of(problem.kind), int{problem.low_value()},
           spelling);
  }
  return static_cast<std::int8_t>(*value);
}

void check_value(int value, const Problem& problem) { checked_value(value, std::to_string(value), problem); }

void check_problem(const Problem& problem) {
  if (problem.variables > Problem::kMaxVariables) {
    refuse("the problem has {} variables; the limit is {}", problem.variables, Problem::kMaxVariables);
  }
  if (!problem.names.empty() && problem.names.size() != problem.variables) {
    refuse("the problem has {} variables and {} names", problem.variables, problem.names.size());
  }
  double reach = std::abs(problem.offset);
  for (const Term& term : problem.terms) {
    if (std::max(term.i, term.j) >= problem.variables) {
      refuse("a term joins variables {} and {}, but the problem has only {}", term.i, term.j, problem.variables);
    }
    reach += std::abs(term.weight);
  }
  if (!(reach < 1e305)) refuse("the weights and the offset must be finite, and sum to less than 1e305");
}

void check_temperatures(const AnnealOptions& options) {
  const std::vector<double>& temperatures = options.temperatures;
  const Cooling cooling = spin::cooling_of(options);
  const bool zero_allowed = !options.tempering && (cooling == Cooling::linear || cooling == Cooling::given);
  for (const double temperature : temperatures) {
    if (!(temperature >= 0) || std::isinf(temperature)) refuse("a temperature must be 0 or more, not {}", temperature);
    if (temperature == 0 && !zero_allowed)
      refuse("a temperature of 0 needs a linear or given schedule, without tempering");
  }
  if (cooling == Cooling::given && temperatures.empty()) refuse("a given schedule needs its temperatures");
  if (cooling != Cooling::given && temperatures.size() > 2) {
    refuse("the {} schedule takes a first and a last temperature, not {}", name_of(cooling), temperatures.size());
  }
  if (cooling == Cooling::given && !options.tempering && temperatures.size() > 1 &&
      options.sweeps.value_or(temperatures.size()) < temperatures.size()) {
    refuse("{} temperatures need at least as many sweeps, not {}", temperatures.size(), *options.sweeps);
  }
  if (options.tempering && (*options.tempering < 2 || *options.tempering > 1024)) {
    refuse("tempering takes from 2 to 1024 temperatures, not {}", *options.tempering);
  }
  if (options.tempering && spin::has_fixed_temperature(options)) refuse("tempering needs a hot and a cold temperature");
}

void check_states(const Problem& problem, const AnnealOptions& options) {
  for (const Assignment& start : options.starts) {
    if (start.size() != problem.variables) {
      refuse("a starting state has {} values, and the problem {} variables", start.size(), problem.variables);
    }
    for (const std::int8_t value : start) check_value(value, problem);
  }
  std::unordered_map<std::size_t, int> clamped;
  for (const Clamp& clamp : options.clamps) {
    if (clamp.variable >= problem.variables) {
      refuse("cannot clamp variable {}: the problem has only {}", clamp.variable, problem.variables);
    }
    check_value(clamp.value, problem);
    if (clamped.emplace(clamp.variable, clamp.value).first->second != clamp.value) {
      refuse("variable {} is clamped to two different values", problem.name(clamp.variable));
    }
  }
}

}  // namespace

std::vector<Option> options_of(AnnealOptions& options) {
  return {
      option("maximize", "", options.maximize, "Seek the highest energy (a cut is always maximised)"),
      option("reads", "N", options.reads, "Independent runs (default 64)"),
      option("sweeps", "N", options.sweeps, "Visits to each variable in a read (default 1000)"),
      option("time", "SECONDS", options.time, "Spend this long; reads and sweeps follow from it"),
      option("target", "VALUE", options.target, "Stop at this energy, or for a graph at this cut"),
      option("rule", options.rule, "When a variable flips (default metropolis)"),
      option("schedule", options.schedule, "How the temperature falls"),
      option("temperature", "T,...", options.temperatures,
             "One to sample at, the first and last, or every step (default: from the problem)"),
      option("tempering", "N", options.tempering, "Parallel tempering on N temperatures, such as 16"),
      option("descent", "yes|no", options.descent, "End in a local optimum (default yes, but not at one temperature)"),
      option("top", "N", options.top, "Give the N best distinct states (default 1)"),
      option("all", "", options.all, "Give the state of every read"),
  };
}

Assignment parse_state(std::string_view text, const Problem& problem) {
  Assignment state;
  for (const std::string& item : detail::split_list(text)) {
    state.push_back(checked_value(parse_double(item), item, problem));
  }
  return state;
}

std::vector<Clamp> parse_clamps(std::string_view text, const Problem& problem) {
  std::unordered_map<std::string, std::size_t> variables;
  for (std::size_t i = 0; i < problem.variables && !text.empty(); ++i) variables.emplace(problem.name(i), i);
  std::vector<Clamp> clamps;
  for (const std::string_view item : detail::split_list(text)) {
    const std::size_t equals = item.rfind('=');
    if (equals == std::string_view::npos) refuse("expected a clamp such as NAME=1, got '{}'", item);
    const std::string name(trim(item.substr(0, equals)));
    const std::string_view value = trim(item.substr(equals + 1));
    const auto found = variables.find(name);
    if (found == variables.end()) refuse("cannot clamp '{}': the problem has no such variable", name);
    clamps.push_back({found->second, checked_value(parse_double(value), value, problem)});
  }
  return clamps;
}

namespace spin {

void check_request(const Problem& problem, const AnnealOptions& options) {
  check_problem(problem);
  check_temperatures(options);
  check_states(problem, options);
  check_repeats("sweeps", options.sweeps);
  const std::size_t block_bytes =
      problem.variables * AnnealOptions::kReadsPerBlock * 2;  // the states and the best ones
  require_memory(static_cast<double>(block_bytes), "the problem", "number its variables without gaps, or split it");
  if (const std::size_t most = most_reads(problem, options); options.reads == 0 || options.reads > most) {
    refuse("the number of reads must be from 1 to {}, not {}", most, *options.reads);
  }
  const std::size_t most_top = std::min<std::size_t>(10'000, kMostKeptValues / (problem.variables + 1));
  if (options.top == 0 || options.top > most_top) refuse("top must be from 1 to {}, not {}", most_top, options.top);
  if (options.time && !(*options.time > 0 && std::isfinite(*options.time))) {
    refuse("the time must be more than 0 seconds, not {}", *options.time);
  }
  if (options.target && !std::isfinite(*options.target)) refuse("the target must be a finite number");
}

Cooling cooling_of(const AnnealOptions& options) {
  const std::size_t count = options.temperatures.size();
  return options.schedule.value_or(count == 0 ? Cooling::automatic : count == 2 ? Cooling::geometric : Cooling::given);
}

bool has_fixed_temperature(const AnnealOptions& options) {
  const std::vector<double>& all = options.temperatures;
  return !all.empty() && std::all_of(all.begin(), all.end(), [&](double one) { return one == all.front(); });
}

std::size_t most_reads(const Problem& problem, const AnnealOptions& options) {
  return std::min<std::size_t>(10'000'000, kMostKeptValues / (options.all ? problem.variables + 1 : 1));
}

}  // namespace spin
}  // namespace spinet
