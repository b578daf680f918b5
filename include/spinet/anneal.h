#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spinet/option.h"
#include "spinet/problem.h"
#include "spinet/run.h"

namespace spinet {

/// When a spin flips, given the energy d that the flip would add.
enum class FlipRule {
  metropolis,  ///< With probability min(1, exp(-d / T)).
  gibbs,       ///< With probability sigmoid(-d / T).
};
constexpr auto names_of(FlipRule /*rule*/) { return std::to_array<std::string_view>({"metropolis", "gibbs"}); }

/// How the temperature falls.
enum class Cooling { automatic, geometric, linear, given };
constexpr auto names_of(Cooling /*cooling*/) {
  return std::to_array<std::string_view>({"auto", "geometric", "linear", "given"});
}

/// A variable that keeps one value.
struct Clamp {
  std::size_t variable = 0;
  int value = 1;
};

struct AnnealOptions {
  /// Reads run in blocks of this many, one in each vector lane.
  static constexpr std::size_t kReadsPerBlock = 32;

  bool maximize = false;              ///< Seek the highest energy. A cut is maximised either way.
  std::optional<std::size_t> reads;   ///< Independent runs: 64, unless `time` or `target` decides.
  std::optional<std::size_t> sweeps;  ///< Visits to each variable in a read: 1,000, unless `time` or `target` decides.
  std::optional<double> time;         ///< Seconds to spend.
  std::optional<double> target;       ///< Stop at this energy, or for a graph at this cut.
  std::optional<FlipRule> rule;       ///< Metropolis unless set.
  std::optional<Cooling> schedule;
  std::vector<double> temperatures;      ///< One to sample at; first and last; or every step. None: chosen.
  std::optional<std::size_t> tempering;  ///< Each read is parallel tempering on this many temperatures.
  std::optional<bool> descent;           ///< End each read in a local optimum. On, except at one fixed temperature.
  std::vector<Assignment> starts;        ///< Read r starts from number r modulo their count. None: random states.
  std::vector<Clamp> clamps;
  std::size_t top = 1;  ///< How many distinct states to return.
  bool all = false;     ///< Return the state of every read too.
  bool trace = false;   ///< Record how the energy falls. It changes no result.
};

/// The fields that a user may set, by name, but for `starts` and `clamps`, which need the problem.
std::vector<Option> options_of(AnnealOptions& options);

/// A state from text such as "0,1,1".
Assignment parse_state(std::string_view text, const Problem& problem);

/// Clamps from text such as "a=1,b=0", by the variables' names or numbers.
std::vector<Clamp> parse_clamps(std::string_view text, const Problem& problem);

struct Solution {
  Assignment state;
  double energy = 0;
  std::optional<double> cut;  ///< For a graph.
};

/// The energies of one block of reads on their way.
struct TracePoint {
  std::size_t sweep = 0;
  double temperature = 0;
  double mean_energy = 0;
  double best_energy = 0;
};

struct AnnealResult {
  Solution best;
  std::vector<Solution> top;       ///< The best distinct states, `best` first.
  std::vector<double> energies;    ///< One for each read.
  std::vector<double> cuts;        ///< One for each read, for a graph.
  std::vector<Assignment> states;  ///< One for each read, with `all`.
  std::size_t sweeps = 0;          ///< Of the longest read.
  std::vector<TracePoint> trace;   ///< With `trace`: along a long read or, in tempering, up its ladder.
  double first_temperature = 0;
  double last_temperature = 0;
  bool optimal = false;  ///< Exact elimination left nothing to search, so `best` is proven.
  bool reached_target = false;
  bool interrupted = false;
  double seconds = 0;
};

/// Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983). With `run.ranks`, all of them call it with the same seed
/// and options, and get the same result. The problem, starts and clamps are those of rank 0, and so is the trace.
AnnealResult anneal(const Problem& problem, const AnnealOptions& options = {}, const Run& run = {});

}  // namespace spinet
